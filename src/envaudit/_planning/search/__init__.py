"""Finds the releases that fit."""
