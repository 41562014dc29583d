"""Answers to narrower questions than a scan, from the same model."""
