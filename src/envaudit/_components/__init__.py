"""Tells which upstream libraries a native file carries, and their versions."""
