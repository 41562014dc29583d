"""Resolves and fetches packages, with uv and conda's own tools. Nothing else in envaudit uses the network."""
