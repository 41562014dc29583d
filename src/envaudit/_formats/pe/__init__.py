"""Reads the link tables of PE files."""
