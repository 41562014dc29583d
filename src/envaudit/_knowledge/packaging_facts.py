"""Names that only a publisher can know: headless wheels and Maven classifiers."""

from functools import cache

from envaudit._knowledge.location import rules_folder


def headless_twin(key: str) -> str | None:
    return next((row[1] for row in _rows("headless-wheels.txt") if row[0] == key), None)


def classifier_for(group: str | None, platform: str) -> str | None:
    return next((row[2] for row in _rows("maven-classifiers.txt") if row[:2] == [group, platform]), None)


def known_groups() -> list[str]:
    return sorted({row[0] for row in _rows("maven-classifiers.txt")})


@cache
def _rows(file: str) -> list[list[str]]:
    lines = (rules_folder() / "knowledge" / file).read_text(encoding="utf-8").splitlines()
    return [line.split() for line in lines if line and not line.startswith("#")]
