"""Causes that lie between Java classes and their native libraries."""
