"""What the user has said about the targets."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct

from envaudit._model.cpu import Cpu
from envaudit._model.cuda import Gpu, Version
from envaudit._model.machine import PythonBuild
from envaudit._model.platform import Platform

RESOLUTIONS = ("lowest", "highest")


class ScanOptions(Struct, frozen=True):
    with_paths: Sequence[str] = ()
    root: str | None = None
    platform: Platform | None = None
    python: PythonBuild | None = None
    variables: Mapping[str, str] = {}
    required: Sequence[str] = ()  # the modules, globs and features that the user says the application uses
    being_imported: Sequence[str] = ()  # the modules whose import has failed, as an error's traceback shows
    not_found: Sequence[str] = ()  # the libraries that such an error names
    app: str | None = None  # the application, as the user typed it
    is_app_configured: bool = False  # `app` is from the configuration, which serves for every target
    gpus: Sequence[Gpu] = ()  # those that it must run on
    driver: Version | None = None  # of the GPU
    cpu: Cpu | None = None  # the oldest processor that it must run on
    class_path: str | None = None
    added_jars: Sequence[str] = ()  # in a dry run, those that join each class path in place of their other versions
    run_build_tool: bool = False
    all_targets: Sequence[str] = ()  # a cache is compared with the jars among them
    machines: Sequence[str] = ()  # all that `--on` names
    extras: Sequence[str] = ()  # normalised
    all_extras: bool = False
    resolution: str | None = None
    stage: str | None = None  # of a Dockerfile
    build_arguments: Mapping[str, str] = {}  # their values may be secrets
    context: str | None = None
    pull: bool = False
    is_offline: bool = False
    script_format: str | None = None  # that of a plan which is to be run as a whole, and not pasted line by line
    say: Callable[[str], None] = lambda line: None  # is told what is being resolved and fetched

    @property
    def python_version(self) -> tuple[int, int] | None:
        return self.python.version if self.python else None
