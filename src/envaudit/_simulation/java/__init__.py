"""Simulates the JVM as the program that loads native files."""
