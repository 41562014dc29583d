"""A library is not found."""
