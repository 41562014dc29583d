"""Audit the native libraries of Python and Java environments, without running them."""

from envaudit._audit import scan
from envaudit._model.errors import EnvauditError
from envaudit._model.report import Finding, Report

__all__ = ["EnvauditError", "Finding", "Report", "scan"]
