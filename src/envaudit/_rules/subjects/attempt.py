"""The `load-attempt` subject: a real load under `--verify` that went wrong in a way that no finding explains."""

from msgspec import Struct

from envaudit._diagnosis.cause import FilePath
from envaudit._model.environment import NativeFile
from envaudit._model.usage import Usage
from envaudit._rules.subjects.base import Field, Location, Subject


class UnexplainedFailure(Struct, frozen=True):
    files: tuple[NativeFile, ...]  # of one package
    outcome: str
    output: str
    usage: Usage  # of the one that matters most


def _failing(unexplained: UnexplainedFailure) -> str:
    file = unexplained.files[0]
    return file.owner.label if file.owner else file.name


LOAD_ATTEMPT = Subject(
    "load-attempt",
    "With `--verify`, one for each real load that went wrong in a way that no finding explains.",
    {
        "outcome": Field("text", "What happened", lambda it, _: it.outcome, choices=("failed", "crashed", "hung")),
        "output": Field("text", "The line that says why", lambda it, _: it.output),
        "required": Field(
            "flag",
            "Whether the package cannot start without one of the files",
            lambda it, _: it.usage.role == "required",
        ),
        "failing": Field(
            "text",
            "A name for the files in a message: their package and its version, or else the first file's name",
            lambda it, _: _failing(it),
        ),
        "package": Field(
            "name", "The package that owns them", lambda it, _: it.files[0].owner and it.files[0].owner.name
        ),
        "files": Field(
            "path", "The files that were loaded", lambda it, _: [FilePath(file.path) for file in it.files], many=True
        ),
    },
    lambda context, causes: (),  # no scan has any: `--verify` supplies them
    lambda it, _: Location(it.files[0].owner, [file.path for file in it.files], identity=it.outcome, usage=it.usage),
)
