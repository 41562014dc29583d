"""Reads the link tables of Mach-O files."""
