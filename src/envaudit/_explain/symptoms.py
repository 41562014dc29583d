"""Picks the load errors out of pasted text."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from msgspec import Struct

from envaudit._diagnosis.messages import BUILDS_DIFFER, C_API_REFUSED, CRASH, ILLEGAL_INSTRUCTION, UNKNOWN_ERROR
from envaudit._diagnosis.traits import Message, Precision
from envaudit._explain.catalogue import all_messages
from envaudit._explain.java import classes_in_frames, without_echoes
from envaudit._explain.pasted_text import readings
from envaudit._explain.stacks import Stack, read_stack
from envaudit._symbols.mangling import demangle

NO_ERROR = (
    "this text holds no error of a loader or linker, and no crash, that envaudit knows;"
    " to look for problems all the same, run `envaudit scan`"
)
MAX_MATCHES = 200  # of each pattern
MAX_CLUES = 100  # of each sort
MAX_WRAPS = 64
REACH = 1200  # how far from a message its files are looked for
WORD = re.compile(r"[^\s'\"`()\[\],;]+")
NATIVE_FILE = re.compile(r"\.(so(\.\d[\w.]{0,30})?|dylib|jnilib|dll|pyd|exe)$", re.IGNORECASE)
FRAME = re.compile(r"[^\s'\"]{1,1024}[/\\](?:site|dist)-packages[/\\]+[\w.-]+")
CONTINUATION = re.compile(r"(?:\n[^\n]{0,80}?(?:Referenced from|Expected in|Reason):[^\n]*)*")
REQUESTER = re.compile(r"(?:required\s+by|needed\s+by|Referenced from:(?: <[\w-]+>)?|dlopen\()\s*([^\n,()]+)")
# Cython says "size changed" for a type that has grown too, but then only warns. That counts only before a crash.
WARNING = re.compile(r"RuntimeWarning: $")
PYTHON_FILE = re.compile(
    r"File \"([^\"\n]{1,1024}\.py)\"|\(([^()\n]{1,1024}\.py)\)|^(\S{1,1024}\.py):\d+: in ", re.MULTILINE
)
RAISING_PACKAGE = re.compile(r"^(\w{1,100})(?:\.\w{1,100}){1,10}: ", re.MULTILINE)  # in the name of its exception
FOLDER = re.compile(r"[^\s'\"]{0,1024}-packages[/\\][\w/\\-]{1,400}")
EXCEPTION = re.compile(r"^(?:\w{1,100}\.){0,10}\w{0,100}(?:Error|Exception)\b", re.MULTILINE)
NOT_INDENTED = re.compile(r"^[A-Za-z_][\w.]{0,400}(?::|$)", re.MULTILINE)
NO_ATTRIBUTE = (
    re.compile(r"module '(?P<owner>[\w.]{1,400})' has no attribute '(?P<name>\w{1,200})'"),
    re.compile(r"cannot import name '(?P<name>\w{1,200})' from '(?P<owner>[\w.]{1,400})'"),
    re.compile(r"cffi library '(?P<owner>[\w.]{1,400})' has no function, [\w ]{1,60} named '(?P<name>\w{1,200})'"),
)
JVM_REPORT = "detected by the Java Runtime Environment"
JVM_PROCESS_SECTION = "P R O C E S S"  # from here on, its report lists handlers and errors that did no harm
JVM_CPU = re.compile(r"^CPU: ?total [^\n]{1,4000}", re.MULTILINE)
PROGRAM = re.compile(r"([^\s:]+): (?:symbol lookup error|error while loading)")


class Symptom(Struct, frozen=True):
    """One error in the text."""

    kind: Message
    name: str | None  # the symbol, version, library or module at fault
    files: tuple[str, ...]  # the native files that the message names
    requesters: tuple[str, ...]  # those of them that were being loaded
    folders: tuple[str, ...] = ()  # the directories of installed packages that the message names
    is_a_warning: bool = False

    @property
    def is_crash(self) -> bool:
        return self.kind.id in (CRASH.id, ILLEGAL_INSTRUCTION.id)


class Lack(Struct, frozen=True):
    """A name that Python has sought in a module, in vain."""

    owner: str
    name: str


class Clues(Struct, frozen=True):
    symptoms: list[Symptom]
    variants: list[Symptom]  # as they would read if the lines were broken in the other way
    frames: list[str]  # the directories of the installed packages that the text names, in its order
    java_classes: list[str] = []  # those in the frames of a Java stack trace
    python_files: list[str] = []  # the source files that it names, the last first
    stack: Stack = Stack()
    exception: str = ""  # the last that Python raised, with its message
    lack: Lack | None = None  # if that exception is about one
    is_from_jvm: bool = False  # it is the JVM's report of a crash
    cpu_flags: list[str] = []  # what that report says the processor has


def read_clues(text: str) -> Clues:
    is_from_jvm, cpu = JVM_REPORT in text, JVM_CPU.search(text)
    texts = readings(text.partition(JVM_PROCESS_SECTION)[0] if is_from_jvm else text)
    stack = read_stack(texts[0])
    found = sorted((_symptoms(reading) for reading in texts), key=lambda symptoms: not _has_detail(symptoms))
    words = (word for reading in reversed(texts) for word in WORD.findall(reading) if "-packages" in word)
    frames = [frame[0] for word in words if (frame := FRAME.match(word))]
    frames += RAISING_PACKAGE.findall(texts[0]) if "Traceback (most recent call last)" in texts[0] else []
    python_files = ["".join(groups) for groups in PYTHON_FILE.findall(texts[0])]
    symptoms = _with_one_crash(without_echoes(found[0], is_java="UnsatisfiedLinkError" in text))
    if not symptoms and stack.frames and EXCEPTION.search(texts[0]):
        symptoms = [Symptom(UNKNOWN_ERROR, None, (), ())]
    exception = _last_exception(texts[0])
    lacks = (Lack(one["owner"], one["name"]) for pattern in NO_ATTRIBUTE if (one := pattern.search(exception)))
    return Clues(
        symptoms=symptoms,
        variants=[symptom for other in found[1:] for symptom in other],
        frames=list(dict.fromkeys(frames))[:MAX_CLUES],
        java_classes=classes_in_frames(texts[0])[:MAX_CLUES],
        python_files=list(dict.fromkeys(reversed(python_files)))[:MAX_CLUES],
        stack=stack,
        exception=exception,
        lack=next(lacks, None),
        is_from_jvm=is_from_jvm,
        cpu_flags=re.findall(r"[\w.]+", cpu[0]) if cpu else [],
    )


def _last_exception(text: str) -> str:
    """In a traceback, it is the first line after the last frame that is not indented."""
    found = NOT_INDENTED.search(text, max(text.rfind('File "'), 0))
    return text[found.start() : found.start() + REACH] if found else ""


def _with_one_crash(symptoms: list[Symptom]) -> list[Symptom]:
    """A process dies once, though its runtime, its shell and a supervisor each say so. It may first have said why."""
    others = [symptom for symptom in symptoms if not symptom.is_crash]
    has_reason = any(symptom.kind.precision < Precision.VAGUE or symptom.kind is BUILDS_DIFFER for symptom in others)
    crashes = [symptom for symptom in symptoms if symptom.is_crash]
    crashes.sort(key=lambda symptom: symptom.kind is CRASH)
    if has_reason and crashes and crashes[0].kind is not ILLEGAL_INSTRUCTION:
        return others
    return others + crashes[:1]


def is_load_error(symptom: Symptom) -> bool:
    """A missing module counts only if its name is private, as native ones mostly are. Others are just not installed."""
    if symptom.kind.id == "java-class":
        return False  # unless a finding shows that a JNI library looked it up
    if symptom.kind is UNKNOWN_ERROR:
        return False  # unless the target shows that a native file was being loaded
    return symptom.kind.id != "module" or "._" in f".{symptom.name}"


def _has_detail(symptoms: list[Symptom]) -> bool:
    return any(symptom.kind.id != "dependency" and not symptom.is_crash for symptom in symptoms)


@cache
def _patterns() -> list[tuple[Message, re.Pattern[str]]]:
    return [(kind, _compiled(pattern)) for kind in all_messages() for pattern in kind.patterns]


def _compiled(pattern: str) -> re.Pattern[str]:
    """A log may be wrapped at any space, so a space in a pattern matches any white space, except inside brackets."""
    return re.compile(re.sub(r"\\.|\[(?:\\.|[^\]])*\]| ", lambda m: r"\s{1,80}" if m[0] == " " else m[0], pattern))


def _symptoms(text: str) -> list[Symptom]:
    found: dict[tuple[str, object, bool], Symptom] = {}
    claimed: dict[int, str] = {}  # by the start of its line, the kind of the first message there
    for kind, pattern in _patterns():
        for match in islice(pattern.finditer(text), MAX_MATCHES):
            line_start = text.rfind("\n", 0, match.start()) + 1
            # The kinds go from exact to vague, and one line is one error.
            if claimed.setdefault(line_start, kind.id) != kind.id:
                continue
            around = _message_around(text, line_start, match)
            is_a_warning = bool(WARNING.search(text, max(line_start, match.start() - REACH), match.start()))
            name = _name_in(match, text)
            files = tuple(dict.fromkeys(_files(around)))
            asked = [path.strip() for path in [*REQUESTER.findall(around), *PROGRAM.findall(around)]]
            folders = tuple(word for word in WORD.findall(around) if FOLDER.fullmatch(word))
            key = (kind.id, (name, files) if kind.id == "dependency" or not name else name)
            symptom = Symptom(kind, name, (*files, *asked), tuple(asked) or files, folders, is_a_warning)
            found.setdefault((*key, is_a_warning), symptom)
    has_crashed = any(symptom.kind is CRASH for symptom in found.values())
    return [one for one in found.values() if not one.is_a_warning or (has_crashed and _may_do_harm(one))][:MAX_CLUES]


def _may_do_harm(warning: Symptom) -> bool:
    """NumPy adds to its types only at their ends, and itself hides these warnings."""
    return warning.kind is C_API_REFUSED and not (warning.name or "").startswith(("numpy.", "builtins."))


def _name_in(match: re.Match[str], text: str) -> str | None:
    if "member" in match.re.groupindex:
        return f"{match['scope']}.{match['member']}"
    return _whole(" ".join(match[1].split()), text, match.end()) if match.lastindex else None


def _message_around(text: str, line_start: int, match: re.Match[str]) -> str:
    """The line of the match, with the following lines on which dyld continues its message."""
    rest, newline, later = text[match.end() : match.end() + REACH].partition("\n")
    more = CONTINUATION.match(newline + later)
    return text[max(line_start, match.start() - REACH) : match.end()] + rest + (more[0] if more else "")


def _files(message: str) -> Iterator[str]:
    for word in WORD.finditer(message):
        path = word[0].rstrip(":.")
        if NATIVE_FILE.search(path):
            # A path with a space in it starts in an earlier word.
            before = re.split(r": |['\"(\n]", message[max(word.start() - 200, 0) : word.start()])[-1]
            is_cut = re.match(r"/|[A-Za-z]:\\", before) and not re.match(r"[/@]|[A-Za-z]:", path)
            yield before + path if is_cut else path


def _whole(name: str, text: str, end: int) -> str:
    """Complete a mangled name that was wrapped, by adding the next lines until it can be demangled."""
    if not name.startswith(("_Z", "__Z", "?")) or demangle(name) != name:
        return name
    longer, rest = name, text[end : end + 4096]
    for _ in range(MAX_WRAPS):
        if not (piece := re.match(r" *\n\s*([\w$?@]+)", rest)):
            break
        longer, rest = longer + piece[1], rest[piece.end() :]
        if demangle(longer) != longer:
            return longer
    return name
