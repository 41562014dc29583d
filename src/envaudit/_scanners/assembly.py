"""Turns a survey into an environment: settles its platform and Python, and opens its binaries."""

from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from envaudit._formats.store import BinaryStore
from envaudit._model.binary import Binary
from envaudit._model.environment import Environment, NativeFile, Python
from envaudit._model.java import mangled_jni_names
from envaudit._model.names import module_tag
from envaudit._model.platform import Platform
from envaudit._model.system import System
from envaudit._model.tree import Tree
from envaudit._scanners.inference import commonest_platform, commonest_python
from envaudit._scanners.listing import Survey
from envaudit._scanners.machine import Machine
from envaudit._scanners.native_files import native_files, open_native
from envaudit._sources.host import host_platform


class TargetOptions(Struct, frozen=True):
    with_paths: Sequence[str] = ()
    root: str | None = None
    platform: Platform | None = None
    python: tuple[int, int] | None = None
    free_threaded: bool = False
    variables: Mapping[str, str] = {}
    all_targets: Sequence[str] = ()  # a cache is compared with the jars among them


def assemble(
    machine: Machine, tree: Tree, survey: Survey, label: str, named: Sequence[str], options: TargetOptions
) -> Environment:
    """`tree` is the machine's, with any archives of the survey mounted on it."""
    store = BinaryStore(tree)
    platform = options.platform or _shown_platform(store, survey, machine) or machine.platform or host_platform()
    store.choose(platform.arch)
    files = native_files(tree, store, survey, named)
    if survey.class_paths or survey.named or named:
        files = _with_java(store, survey, files, platform)
    # A wheel is judged for any machine that its tag admits.
    visible = machine.runs(platform) and survey.kind != "wheel"
    variables = {**machine.variables, **options.variables} if visible else options.variables
    system = System(
        tree,
        platform,
        store.open,
        visible=visible,
        variables=variables,
        working_folder=machine.working_folder if visible else None,
        is_host=visible and machine.root is None,
    )
    python = _python(survey, files, options)
    return Environment(
        label=label,
        path=survey.path,
        kind=survey.kind,
        system=system,
        python=python,
        packages=survey.packages,
        files=files,
        unchecked=survey.unchecked,
        class_paths=survey.class_paths,
        damaged_archives=survey.damaged_archives,
        spellings=survey.spellings,
    )


def _with_java(store: BinaryStore, survey: Survey, files: list[NativeFile], platform: Platform) -> list[NativeFile]:
    from envaudit._scanners.java.files import jar_files

    if survey.kind == "javacpp-cache":
        # A home folder may be shared by machines of several kinds.
        files = [
            replace(file, for_jvm=True)
            for file in files
            if file.binary is None or file.binary.fits(platform) or file.named
        ]
    files = [
        replace(file, for_jvm=True) if file.named and not file.module and _serves_java(file, survey) else file
        for file in files
    ]
    in_jars = list(jar_files(store, survey.class_paths, platform))
    survey.packages += dict.fromkeys(file.owner for file in in_jars if file.owner)
    return files + in_jars


def _serves_java(file: NativeFile, survey: Survey) -> bool:
    return file.is_jni or bool(survey.class_paths and file.binary and any(mangled_jni_names(file.binary)))


def _python(survey: Survey, files: Sequence[NativeFile], options: TargetOptions) -> Python | None:
    python = survey.python
    if options.python:
        return replace(python or Python(), version=options.python, free_threaded=options.free_threaded)
    if python and python.version is None:
        version, free_threaded = commonest_python(files, survey.packages)
        return replace(python, version=version, free_threaded=free_threaded)
    return python


def _shown_platform(store: BinaryStore, survey: Survey, machine: Machine) -> Platform | None:
    default = machine.platform or host_platform()
    interpreter = store.open(survey.python.interpreter) if survey.python and survey.python.interpreter else None
    if isinstance(interpreter, Binary):
        # A universal interpreter runs as this host's processor, if the host is a Mac.
        if len(interpreter.arches) == 1 or (interpreter.os == default.os and default.arch in interpreter.arches):
            return commonest_platform([interpreter], default)
    if machine.root is not None and machine.platform:
        return machine.platform
    if survey.platform:
        return survey.platform
    binaries = [found for found in open_native(store, survey.paths).values() if isinstance(found, Binary)]
    if survey.kind == "javacpp-cache" and any(binary.fits(default) for binary in binaries):
        return default
    # Packages carry launchers and helpers for other platforms, but seldom modules.
    modules = [binary for binary in binaries if module_tag(binary.name) or binary.name.endswith(".pyd")]
    libraries = [binary for binary in binaries if not binary.is_executable or survey.named]
    shown = commonest_platform(modules or libraries, default)
    return shown or (_only_platform(survey) if survey.python is None else None)


def _only_platform(survey: Survey) -> Platform | None:
    """Jars show a platform only if all their builds are for the same one."""
    builds = [build for class_path in survey.class_paths for build in class_path.builds]
    systems, arches = {build.os for build in builds}, {build.arch for build in builds if build.arch}
    system, arch = (systems.pop(), arches.pop()) if len(systems) == len(arches) == 1 else (None, None)
    return Platform(system, arch, "glibc" if system == "linux" else None) if system and arch else None
