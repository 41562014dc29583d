"""Bytes in, link facts out."""
