"""Reads a package's Python code, without running it, to learn what it imports and which libraries it opens."""
