"""Turns requirements and locks into the wheels that a machine would get, unpacked in a scratch folder."""
