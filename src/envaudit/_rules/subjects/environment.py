"""The `environment` subject: the target as a whole."""

from envaudit._model.target_kind import TargetKind
from envaudit._rules.subjects.base import Field, Location, Subject
from envaudit._rules.subjects.package import families, package_records

ENVIRONMENT = Subject(
    "environment",
    {
        "kind": Field("text", lambda it, _: it.kind.value, choices=[kind.value for kind in TargetKind]),
        "platform": Field("text", lambda it, _: it.system.platform.name),
        "python": Field("version", lambda it, _: it.python and it.python.version_text),
        "binaries": Field("number", lambda it, _: sum(1 for file in it.files if file.binary)),
        "families": Field("text", lambda it, context: families(it.files, context), many=True),
        "installed": Field("packages", lambda _, context: package_records(context), many=True),
    },
    lambda context, _: [context.environment],
    lambda it, _: Location(),
)
