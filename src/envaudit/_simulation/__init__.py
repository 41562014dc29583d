"""An environment in; out come its load roots, what is loaded before each, and whether it is required."""
