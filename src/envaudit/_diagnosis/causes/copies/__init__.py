"""Copies of a library meet."""
