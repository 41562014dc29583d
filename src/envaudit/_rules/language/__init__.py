"""Compiles the YAML of a rule into conditions and templates."""
