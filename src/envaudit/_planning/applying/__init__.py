"""`fix --apply`: the only code that changes a target."""
