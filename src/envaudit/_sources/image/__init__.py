"""Reads a container image archive as one file tree, without unpacking it."""
