"""The JVM as the host program."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from envaudit._loaders.loader import Loader
from envaudit._model.binary import Binary
from envaudit._model.environment import Environment
from envaudit._model.load import Failure, Process
from envaudit._simulation.host_program import assumed_process, without_symbols

JVM_LIBRARY = {"linux": "libjvm.so", "macos": "libjvm.dylib", "windows": "jvm.dll"}
LIBRARY_FOLDERS = (
    "lib/server",
    "bin/server",
    "jre/bin/server",
    "jre/lib/server",
    "jre/lib/amd64/server",
    "jre/lib/aarch64/server",
    "lib/amd64/server",
    "lib/client",
)
USUAL_PARENTS = (
    *("/usr/lib/jvm", "/usr/java", "/opt/sun", "/opt/java", "/Library/Java/JavaVirtualMachines"),
    *(f"/C:/Program Files/{vendor}" for vendor in ("Java", "Eclipse Adoptium", "Microsoft", "Zulu")),
)
JDK_LIBRARIES = re.compile(
    r"(lib)?(jvm|java|jawt|jli|net|nio|verify|awt\w*)\.(so|dylib|dll)|vcruntime140(_1)?\.dll|JavaVM", re.IGNORECASE
)
API_PREFIXES = ("JNI_", "JVM_", "JAWT_", "JNU_", "jio_")


def find_jvms(environment: Environment) -> Iterator[tuple[str, Binary]]:
    """Each home with its JVM library, in the order in which JPype looks."""
    system = environment.system
    tree, name = system.tree, JVM_LIBRARY[system.platform.os]
    homes = [tree.parse(system.variables.get("JAVA_HOME", ""))]
    # A conda prefix or a wheel may bring one, and set JAVA_HOME itself.
    homes += [file.path.rsplit("/", 3)[0] for file in environment.files_named(name)]
    if system.has_system_files:
        is_windows = system.platform.os == "windows"
        folders = map(tree.parse, system.variables.get("PATH", "").split(";" if is_windows else ":"))
        programs = (tree.resolve(f"{folder}/java{'.exe' * is_windows}") for folder in ("/usr/bin", *folders) if folder)
        homes += [posixpath.dirname(posixpath.dirname(program)) for program in programs if program]
        homes += [
            f"{parent}/{child}{inner}"
            for parent in USUAL_PARENTS
            for child in tree.names(parent)
            for inner in ("", "/Contents/Home")
        ]
    for home in dict.fromkeys(filter(None, homes)):
        libraries = (system.open_binary(f"{home}/{folder}/{name}") for folder in LIBRARY_FOLDERS)
        if library := next((found for found in libraries if isinstance(found, Binary)), None):
            yield home, library


def jvm_process(environment: Environment, loader: Loader) -> Process:
    """A running JVM: the machine's own if it has one, for what that brings into the global scope."""
    system = environment.system
    for home, library in find_jvms(environment):
        program = system.open_binary(f"{home}/bin/java{'.exe' * (system.platform.os == 'windows')}")
        if isinstance(program, Binary) and program.fits(system.platform) and library.fits(system.platform):
            started = loader.start(program)
            running = loader.open(started.process, library, is_global=True)
            if not started.failures and not running.failures:
                return replace(running.process, assumed=JDK_LIBRARIES)
    return assumed_process(loader, JDK_LIBRARIES)


def without_jvm_symbols(failures: Iterable[Failure]) -> list[Failure]:
    return without_symbols(failures, API_PREFIXES)
