"""Reads from a text what the process was doing: its Python frames, its native frames, and what it was importing."""

import re

from msgspec import Struct

MAX_FRAMES = 400
LONGEST_SOURCE = 600
# As a traceback, faulthandler, IPython and pytest write a frame. Only faulthandler has no comma after the line.
PYTHON_FRAME = re.compile(
    r"""File\ "(?P<path>[^"\n]{1,1024})",\ line\ (?P<line>\d{1,9})(?P<innermost_first>\ in\ )?
      | (?:File\ |^)(?P<plain_path>[^\s"]{1,1024}\.py):(?P<plain_line>\d{1,9})""",
    re.VERBOSE | re.MULTILINE,
)
NEW_STACK = re.compile(r"Traceback \(most recent call last\)|(?=(?:Current thread|Thread) 0x[\da-f]{1,16}\b)")
IMPORT_MACHINERY = re.compile(r"^<frozen |[/\\]importlib[/\\]|[/\\]imp\.py$|pyimod\d\d_")
CTYPES = re.compile(r"[/\\]ctypes[/\\]__init__\.py$")
IN_SITE_PACKAGES = re.compile(r".*(?:site|dist)-packages/+(.+)")
IMPORT_STATEMENT = re.compile(
    r"""(?: ^[ \t]{0,80}(?:>>>\ |-{1,6}>\ \d{1,9}\ {1,80})? | \ -c\ ["'] | ;\ )
        (?: from\ (?P<parent>\w[\w.]{0,200})\ import\ \(?(?P<names>[\w, ]{0,200})
          | import\ (?P<modules>\w[\w., ]{0,200}))""",
    re.VERBOSE | re.MULTILINE,
)
COMMAND = re.compile(r""" -c ["'](?:import|from) """)
NATIVE_FRAME = re.compile(
    r"""Binary\ file\ "([^"\n]{1,1024})"                                       # faulthandler
      | ^(?:\#\ )?C\ {1,4}\[([^\]\n+]{1,400}(?:\+\+[^\]\n+]{0,100})?)\+0x      # the JVM
      | ^\#\d{1,4}\ [^\n]{1,2000}?\ from\ (\S{1,1024})$                        # gdb
      | \ error[: ]\w{1,8}\ in\ ([^\s\[]{1,400})\[                             # the kernel's log
      | Faulting\ module\ name:\ ([^,\n]{1,400})                               # Windows' event log
      | ^\d{1,3}\ {1,4}(\S{1,400}\.(?:so|dylib))\s{1,80}0x                     # macOS's crash report
    """,
    re.VERBOSE | re.MULTILINE,
)
# As gdb, glog and others number or mark the frames of a native stack, which have no file if a program prints its own.
NATIVE_FUNCTION = re.compile(
    r"^ {0,8}(?:#?\d{1,4}|@) {1,12}(?:0x[\da-f]{1,16} {1,4}(?:in )?)?([A-Za-z_]\w{2,400})\b", re.MULTILINE
)
SIGNAL_HANDLER = "<signal handler called>"  # as gdb marks it
# These only deliver a signal, or were handed bad arguments, so the frame to look at lies further out.
BYSTANDER = re.compile(
    r"(?:^|[/\\])(?:(?:lib)?python[\w.]*|lib(?:c|m|pthread|stdc\+\+|gcc_s|jvm|jli)[.-][\w.-]*|ld-[\w.-]*|libsystem_\w*\.dylib"
    r"|(?:ntdll|kernelbase|ucrtbase|vcruntime\d*)\.dll)$",
    re.IGNORECASE,
)
# The last frame of a traceback, where it is in a function that Cython has compiled.
CYTHON_FUNCTION = re.compile(r'\.p(?:yx|xi)", line \d{1,9}, in (\w{1,200})\.[\w.]{1,400}\n(?! )')
EXTENSION_MODULES = re.compile(r"^Extension modules: ([^\n]*)", re.MULTILINE)


class Frame(Struct, frozen=True):
    path: str  # with forward slashes
    line: int
    source: str = ""  # the line that follows it in the text, which in a traceback is its source
    is_importing: bool = False  # it runs a module's own statements, and no function

    @property
    def module(self) -> str | None:
        """None for a frame that is in no installed package."""
        found = IN_SITE_PACKAGES.fullmatch(self.path)
        return found[1].removesuffix(".py").removesuffix("/__init__").replace("/", ".") if found else None


class Stack(Struct, frozen=True):
    frames: list[Frame] = []  # of all threads and tracebacks, without those of Python's import machinery
    innermost: list[Frame] = []  # of each traceback, or of the thread that crashed
    native_file: str | None = None  # that of the innermost native frame which may be at fault
    native_functions: list[str] = []  # those that a native stack names
    imports: list[list[str]] = []  # for each import statement in the text, the modules that it may name
    loaded_modules: list[str] = []  # the extension modules that faulthandler lists
    being_imported: list[str] = []  # the installed modules whose import the last traceback has cut short
    has_command: bool = False  # the text has the whole program, as that of `python -c`
    raised_in_cython: str | None = None  # the top-level module whose compiled code has raised
    ends_in_ctypes: bool = False  # ctypes has raised, for the caller that `innermost` has


def read_stack(text: str) -> Stack:
    frames: list[Frame] = []
    innermost: list[Frame] = []
    last: list[Frame] = []
    for part in NEW_STACK.split(text, MAX_FRAMES):
        found = _frames_from_the_inside(part)
        callers = [frame for frame in found if not CTYPES.search(frame.path)]
        frames += callers
        if found and not part.startswith("Thread 0x"):
            innermost += callers[:1]
            last = found[:MAX_FRAMES]
    # A program that prints its own stack has other threads and its handler before the frames that failed.
    failed = text.partition(SIGNAL_HANDLER)[2] or text
    native_files = ("".join(groups) for groups in NATIVE_FRAME.findall(failed))
    listed = EXTENSION_MODULES.search(text)
    return Stack(
        frames=list(dict.fromkeys(frames))[:MAX_FRAMES],
        innermost=list(dict.fromkeys(innermost))[:MAX_FRAMES],
        native_file=next((path for path in native_files if not BYSTANDER.search(path)), None),
        native_functions=list(dict.fromkeys(NATIVE_FUNCTION.findall(failed)))[:MAX_FRAMES],
        imports=list(map(_modules_named, IMPORT_STATEMENT.finditer(text)))[-MAX_FRAMES:],
        loaded_modules=re.findall(r"[\w.]+", listed[1].partition("(")[0]) if listed else [],
        being_imported=[frame.module for frame in last if frame.is_importing and frame.module],
        has_command=bool(COMMAND.search(text)),
        raised_in_cython=next(reversed(CYTHON_FUNCTION.findall(text)), None),
        ends_in_ctypes=bool(last and CTYPES.search(last[0].path)),
    )


def modules_imported_by(source: str) -> list[str]:
    return [name for statement in IMPORT_STATEMENT.finditer(source) for name in _modules_named(statement)]


def _frames_from_the_inside(part: str) -> list[Frame]:
    matches = list(PYTHON_FRAME.finditer(part))
    if not any(match["innermost_first"] for match in matches):
        matches.reverse()
    frames = []
    for match in matches:
        path, line = match["path"] or match["plain_path"], match["line"] or match["plain_line"]
        # Cython adds a frame for its own source, below the statement that imports the module.
        if not IMPORT_MACHINERY.search(path) and not path.endswith((".pyx", ".pxd", ".pxi")):
            function, *following = part[match.end() : match.end() + LONGEST_SOURCE].split("\n")[:2]
            frames.append(Frame(path.replace("\\", "/"), int(line), "".join(following), "<module>" in function))
    return frames


def _modules_named(statement: re.Match[str]) -> list[str]:
    names = [
        words[0] for part in (statement["names"] or statement["modules"] or "").split(",") if (words := part.split())
    ]
    parent = statement["parent"]
    return [parent, *(f"{parent}.{name}" for name in names)] if parent else names
