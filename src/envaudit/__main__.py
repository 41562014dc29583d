"""Lets `python -m envaudit` work."""

from envaudit._cli import main

main()
