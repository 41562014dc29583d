"""Leads from a pasted error message to the findings that explain it."""
