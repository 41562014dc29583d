"""Failures in, root causes with evidence out. Each cause has a file, named for its rule."""
