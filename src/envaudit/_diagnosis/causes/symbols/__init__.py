"""A symbol or version is not found."""
