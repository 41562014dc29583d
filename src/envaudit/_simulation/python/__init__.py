"""Simulates the Python interpreter as the program that loads native files."""
