"""Search paths and install names."""
