"""Wheels that are not installed: alone, laid over an environment, or with what they require."""
