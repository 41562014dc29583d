"""A file cannot be used."""
