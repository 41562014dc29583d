"""The answers of `list`, `sbom`, `tree` and `symbol`, from the same simulation as a scan, and that of `profile`."""
