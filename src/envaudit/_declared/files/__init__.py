"""A reader for each kind of file. Each parses the whole of it, and makes no request."""
