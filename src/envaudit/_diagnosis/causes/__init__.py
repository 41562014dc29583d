"""The root causes, by family. Every module below this folder is imported, and registers itself."""
