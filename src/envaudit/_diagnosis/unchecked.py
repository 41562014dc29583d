"""What the scan could not check, so that it is never passed in silence."""

from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.certainty import may_come_with_a_requirement
from envaudit._model.binary import Unusable
from envaudit._model.text import plural


def unchecked(context: AuditContext) -> list[str]:
    environment, simulation = context.environment, context.simulation
    platform = context.system.platform
    lines = list(environment.unchecked)
    for file in environment.files:
        if isinstance(file.content, Unusable) and file.content.damage == "unreadable":
            lines.append(f"{environment.relative_path(file.path)} {file.content.reason}")
    if not context.system.has_system_files:
        edges = (edge for root_load in simulation.root_loads for edge in root_load.load.edges)
        if trusted := {context.loader.key(edge.name) for edge in edges if edge.unseen}:
            libraries = plural(len(trusted), "system library", "system libraries")
            lines.append(f"{libraries} of {platform.name}, which this machine cannot see")
    modules = sum(1 for file in environment.files if file.module and file.binary)
    if modules and simulation.host_process.program is None:
        lines.append(f"Python's own symbols in {plural(modules, 'module')}, since there is no interpreter to read")
    if not environment.kind.is_installed:
        missing = (
            (root_load.file.owner, name) for root_load in simulation.root_loads for name in root_load.missing_libraries
        )
        if names := {name for owner, name in missing if owner and may_come_with_a_requirement(context, owner, name)}:
            lines.append(f"{', '.join(sorted(names))}, which the wheels' requirements may bring")
    if environment.kind.may_mix_systems:
        if foreign := sum(1 for file in environment.files if file.binary and file.binary.os != platform.os):
            lines.append(
                f"{plural(foreign, 'binary', 'binaries')} for other systems than {platform.name} (see --platform)"
            )
    return lines
