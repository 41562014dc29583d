"""What a rule can be about, and the fields that it can use."""
