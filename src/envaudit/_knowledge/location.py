"""Where the built-in rules are."""

from pathlib import Path


def rules_folder() -> Path:
    """In a checkout they are at the top level; a wheel carries them inside the package."""
    package = Path(__file__).resolve().parent.parent
    return package / "rules" if (package / "rules").is_dir() else package.parent.parent / "rules"
