"""A file tree in, environments out: platform, host program, packages and binaries."""
