"""Causes in which a file itself cannot be used: it is gone, damaged, overwritten or for another platform."""
