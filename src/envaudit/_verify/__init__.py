"""Really loads what a scan judged. No other part of envaudit starts a process."""
