"""The answers of `list`, `tree` and `symbol`, from the same simulation as a scan."""
