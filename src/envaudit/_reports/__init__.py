"""Findings in, output out."""
