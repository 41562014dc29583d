"""Finds the packages and native files of Python environments."""
