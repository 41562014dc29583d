"""The report formats. Each is a module of this package with a `render` function, imported on request."""

from importlib import import_module

from envaudit._model.report import Report

FORMATS = ("text", "json", "sarif", "junit", "markdown", "html")


def render(report: Report, format_name: str, verbose: bool = False) -> str:
    text: str = import_module(f"envaudit._reports.{format_name}").render(report, verbose)
    return text
