"""Reads the link tables of ELF files."""
