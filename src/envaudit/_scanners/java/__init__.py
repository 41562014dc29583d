"""Finds the class paths and native files of Java programs."""
