"""Writes the commands of the tool that looks after a package."""
