"""Compares what each module demands of other packages' C APIs with what those packages have."""
