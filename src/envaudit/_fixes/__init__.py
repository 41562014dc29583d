"""The commands that mend a finding."""
