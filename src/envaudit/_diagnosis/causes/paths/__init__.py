"""Causes that lie in the run paths and install names which a binary records."""
