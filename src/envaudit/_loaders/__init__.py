"""Models of the dynamic loaders. They know nothing of Python or the JVM."""
