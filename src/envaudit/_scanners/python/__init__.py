"""Finds the packages and native files of Python environments and wheels."""
