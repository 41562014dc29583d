"""JavaCPP's runtime and presets on one class path are of different releases."""

from collections.abc import Hashable, Iterator
from typing import Annotated

from envaudit._diagnosis import messages
from envaudit._diagnosis.cause import Cause, Impact, paths
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.registry import checks_environment
from envaudit._diagnosis.traits import Effect, Message, Public
from envaudit._model.usage import Usage
from envaudit._simulation.java.javacpp import release_of

VERSIONS_DIFFER = Message(
    "javacpp",
    "JavaCPP and one of its presets are of different releases",
    (r"Versions of org\.bytedeco:[^\n]{1,200} do not match",),
    advice="take all org.bytedeco artifacts from one JavaCPP release",
)


class JavacppVersionMix(Cause, frozen=True, kw_only=True):
    id = "javacpp-version-mix"
    effect = Effect.NONE
    can_explain = (messages.JAVA_METHOD,)
    proven_by = (VERSIONS_DIFFER,)

    releases: Annotated[tuple[str, ...], Public("The releases of JavaCPP that are mixed")]
    parts: Annotated[tuple[str, ...], Public("The artifacts with their versions, starting with one of each release")]

    def key(self) -> Hashable:
        return self.impact.files


@checks_environment
def check(context: AuditContext) -> Iterator[JavacppVersionMix]:
    for class_path in context.environment.class_paths:
        parts = {
            (name, version): artifact
            for artifact in class_path.artifacts
            for name, version in artifact.javacpp_parts.items()
        }
        # Projects such as JavaCV are released with JavaCPP, under its version.
        order = sorted(parts, key=lambda part: (part[0] != "javacpp", part))
        first_of = {release_of(version) or version: (name, version) for name, version in reversed(order)}
        if len(first_of) > 1:
            shown = sorted(order, key=lambda part: part not in first_of.values())
            yield JavacppVersionMix(
                impact=Impact(
                    Usage("optional", "JavaCPP only warns of it, and carries on"),
                    None,
                    paths(parts[part].path for part in shown),
                    proven=False,
                ),
                releases=tuple(sorted(first_of)),
                parts=tuple(f"{name} {version}" for name, version in shown),
            )
