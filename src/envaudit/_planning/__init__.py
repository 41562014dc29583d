"""`envaudit fix`: tries each cause's remedies in a what-if, and makes one plan of those that work."""
