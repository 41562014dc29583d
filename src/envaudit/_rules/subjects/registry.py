"""Every subject that a rule can name in `for`. Each is imported once a rule does."""

from functools import cache
from importlib import import_module

from envaudit._rules.subjects.base import Subject
from envaudit._rules.subjects.failure import CAUSE_IDS, failure_subject

# The module of each. It holds the subject in a constant, such as `LIBRARY_GROUP` for `library-group`.
SUBJECT_MODULES = {
    "binary": "binary",
    "dependency": "dependency",
    "package": "package",
    "library-group": "library_group",
    "component": "component",
    "environment": "environment",
    "load-failure": "failure",
    "load-attempt": "attempt",
}


@cache
def subject_named(name: str) -> Subject:
    if name == "load-failure":  # it is no constant, since its fields take importing every cause
        return failure_subject(CAUSE_IDS)
    module = import_module(f"{__package__}.{SUBJECT_MODULES[name]}")
    subject: Subject = getattr(module, name.upper().replace("-", "_"))
    return subject


def all_subjects() -> list[Subject]:
    return list(map(subject_named, SUBJECT_MODULES))
