"""The `environment` subject: the target as a whole."""

from envaudit._model.environment import KINDS
from envaudit._rules.subjects.base import Field, Location, Subject
from envaudit._rules.subjects.package import families, package_records

ENVIRONMENT = Subject(
    "environment",
    {
        "kind": Field("text", lambda it, _: it.kind, choices=KINDS),
        "platform": Field("text", lambda it, _: it.system.platform.name),
        "python": Field("version", lambda it, _: it.python and it.python.version_text),
        "binaries": Field("number", lambda it, _: sum(1 for file in it.files if file.binary)),
        "families": Field("text", lambda it, scene: families(it.files, scene), many=True),
        "installed": Field("packages", lambda _, scene: scene.shared(package_records), many=True),
    },
    lambda scene, _: [scene.environment],
    lambda it, _: Location(),
)
