"""The user's configuration, ignores and baseline: what is reported, and what fails a scan."""
