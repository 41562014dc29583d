"""Facts and causes in, findings out, by the YAML rule language."""
