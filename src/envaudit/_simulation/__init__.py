"""Loads each root of an environment as its process would, and decides how much each failure matters."""
