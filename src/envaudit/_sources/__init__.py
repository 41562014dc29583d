"""Paths in, read-only file trees out. No other stage touches a target."""
