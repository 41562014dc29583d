"""Typed access to the data in `rules/`: what we know of particular libraries and packages."""
