"""JavaCPP's runtime and presets on one class path are of different releases."""

from collections.abc import Hashable, Iterator

from envaudit._diagnosis.cause import Cause, Impact, paths
from envaudit._diagnosis.context import AuditContext
from envaudit._model.usage import Usage
from envaudit._simulation.java.javacpp import release_of


class JavacppVersionMix(Cause, frozen=True, kw_only=True):
    id = "javacpp-version-mix"

    releases: tuple[str, ...]
    parts: tuple[str, ...]  # one for each release first

    def key(self) -> Hashable:
        return self.impact.files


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
