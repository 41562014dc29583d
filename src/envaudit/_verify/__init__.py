"""Really loads what a scan simulated. No other part of envaudit starts a process."""
