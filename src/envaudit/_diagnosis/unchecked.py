"""What the scan could not check, so that it is never passed in silence."""

from envaudit._diagnosis.certainty import may_come_with_a_requirement
from envaudit._diagnosis.scene import Scene
from envaudit._model.binary import Unusable
from envaudit._model.load import MissingLibrary
from envaudit._model.text import plural


def unchecked(scene: Scene) -> list[str]:
    environment, judgement = scene.environment, scene.judgement
    platform = scene.system.platform
    lines = list(environment.unchecked)
    for file in environment.files:
        if isinstance(file.content, Unusable) and file.content.damage == "unreadable":
            lines.append(f"{environment.relative_path(file.path)} {file.content.reason}")
    if not scene.system.visible:
        images = {image for outcome in judgement.outcomes for image in outcome.load.closure}
        if trusted := {scene.loader.key(link.name) for image in images for link in image.links.values() if link.unseen}:
            libraries = plural(len(trusted), "system library", "system libraries")
            lines.append(f"{libraries} of {platform.name}, which this machine cannot see")
    modules = sum(1 for file in environment.files if file.module and file.binary)
    if modules and judgement.after(()).program is None:
        lines.append(f"Python's own symbols in {plural(modules, 'module')}, since there is no interpreter to read")
    if environment.kind == "wheel":
        failures = [
            (one.file.owner, failure)
            for one in judgement.outcomes
            for failure in one.failures
            if isinstance(failure, MissingLibrary)
        ]
        if names := sorted(
            {one.name for owner, one in failures if owner and may_come_with_a_requirement(scene, owner, one.name)}
        ):
            lines.append(f"{', '.join(names)}, which the wheels' requirements may bring")
    if environment.kind in ("folder", "jars"):
        if foreign := sum(1 for file in environment.files if file.binary and file.binary.os != platform.os):
            lines.append(
                f"{plural(foreign, 'binary', 'binaries')} for other systems than {platform.name} (see --platform)"
            )
    return lines
