"""Java classes and their natives."""
