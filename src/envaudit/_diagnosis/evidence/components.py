"""The upstream libraries that an environment's files carry. Import this only where they are asked for."""

from collections import defaultdict
from collections.abc import Iterable

from envaudit._components.component import Component, Linked
from envaudit._components.recognition import short_name
from envaudit._components.survey import Survey, survey
from envaudit._diagnosis.context import AuditContext, once_per_audit
from envaudit._knowledge.component_table import known_libraries, libraries_with_files
from envaudit._model.environment import NativeFile


@once_per_audit
def all_components(context: AuditContext) -> Survey:
    return survey(context.environment.files, known_libraries(context.knowledge.components))


def what_they_are(context: AuditContext, files: Iterable[NativeFile]) -> dict[NativeFile, Component]:
    """For each file that is a known library itself, that library. It costs a small part of a whole survey."""
    by_name = defaultdict(list)
    for file in files:
        by_name[short_name(file.name)].append(file)
    candidates = libraries_with_files(context.knowledge.components, by_name)
    found = (one for name, libraries in candidates.items() for one in survey(by_name[name], libraries).components)
    return {component.file: component for component in found if component.linked is Linked.BUNDLED}
