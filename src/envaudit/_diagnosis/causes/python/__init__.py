"""Python refuses a module, or cannot start."""
