"""Really loads what a scan simulated. It runs the target's code, in child processes."""
