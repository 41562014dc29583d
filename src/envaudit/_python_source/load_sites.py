"""Finds where a trace of a package's loader calls must start, by searching bytes and reading indentation."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from msgspec import Struct

from envaudit._model.platform import Platform
from envaudit._model.usage import SourceLine
from envaudit._python_source.package_code import PackageCode

# Reading every file of every package would add half to a scan, so a larger package is searched where it is likely.
# The files that this leaves out are counted.
MAX_FILES_SEARCHED_IN_FULL = 100
LIKELY_NAME = re.compile(r"dll|load|lib|native|bind|wrap|shared|backend|c_?api")
MAX_SITES = 200
MAX_MENTIONS = 12  # a name that is used more often than this is a common word, or the library itself
MAX_CALLER_DEPTH = 6
MAX_LINES_LOOKED_BACK = 500_000  # in one package, to find the definitions around its sites
LONGEST_LINE = 4096

# A pattern that starts with a rare letter is found quickest.
LOADER_HINTS = list(map(re.compile, (rb"ypes(?<=ctypes)", rb"DLL\(", rb"pen\((?<=dlopen\()")))
LOADER_WORD = re.compile(rb"DLL\b|dll\b|dlopen\(|find_library\b|load_library\(")
LOADER_CALL = re.compile(rb"\b(?:(?:C|Py)DLL\b|DLL\(|(?:c|py)dll\b|dlopen\(|find_library\b|ctypeslib\.load_library)")
WINDOWS_LOADER_CALL = re.compile(rb"\b(?:(?:Win|Ole)DLL|(?:win|ole)dll)\b")
OPENS_NOTHING_NEW = re.compile(rb"\w*\((None\b|[^()]{0,80}RTLD_NOLOAD)")
ASKS_FOR_LIBC = re.compile(rb"""(?:\.LoadLibrary)?\((?:[\w.]*find_library\()?["'](?:c|libc\.so\.6)["']""")
HEADER = re.compile(rb"(?:async )?(def|class) (\w+)")
ALIAS = re.compile(rb"(\w+) *= *(?:[^(]|\([^()]*\))*+")  # the word is outside any call
IS_CALLED = re.compile(rb"\(|.[\w.]*[(\[]")
RENAMED = re.compile(rb" as (\w+)")
NOT_CODE = (b"#", b">>>", b"...")
IMPORT = (b"import ", b"from ")


class Site(Struct, frozen=True):
    """A line that calls the loader, or names something that leads to such a call."""

    module: str
    line: int
    definitions: tuple[str, ...]  # the classes and functions around it, the outermost first
    is_in_function: bool
    depth: int  # how many functions lie between it and the loader


class LoadSites:
    def __init__(self, code: PackageCode, platform: Platform, has_modules: bool, in_full: bool) -> None:
        self._code = code
        self._platform = platform
        modules = [name for name in code.paths if not name.startswith("numpy.")]  # the tracer models NumPy's loader
        is_skimmed = len(modules) > MAX_FILES_SEARCHED_IN_FULL and not in_full
        self._searched = _likely_modules(modules, has_modules) if is_skimmed else modules
        self.unsearched = len(modules) - len(self._searched)
        self.unfollowed: list[SourceLine] = []  # the sites that came past the limit
        self._lines_left = MAX_LINES_LOOKED_BACK

    def find(self) -> list[Site]:
        """The loader calls first, then the lines that name their functions, and so on outward."""
        sites: list[Site] = []
        names: dict[bytes, int] = {}  # of the functions and aliases that lead to the loader, with their depth
        for module in self._searched:
            for start, end in islice(self._loader_calls(self._code.text(module)), MAX_SITES - len(sites)):
                sites += self._site(module, start, end, 0, names)
        done: set[bytes] = set()
        while pending := [name for name in names if name not in done and names[name] < MAX_CALLER_DEPTH]:
            done.update(pending)
            for name in pending:
                mentions = list(self._mentions(name))
                if len(mentions) > MAX_MENTIONS:
                    mentions = self._first_calls_at_the_top(mentions)
                for module, start, end in mentions[: MAX_SITES - len(sites)]:
                    sites += self._site(module, start, end, names[name], names)
        return sites

    def _loader_calls(self, text: bytes) -> Iterator[tuple[int, int]]:
        if not any(hint.search(text) for hint in LOADER_HINTS):
            return
        patterns = [LOADER_CALL, WINDOWS_LOADER_CALL] if self._platform.os == "windows" else [LOADER_CALL]
        for word in LOADER_WORD.finditer(text):
            # The quick pattern finds the end of a word, and the exact ones then look only there.
            around = max(word.start() - 12, 0), word.end() + 1
            call = next(filter(None, (pattern.search(text, *around) for pattern in patterns)), None)
            if call is None or call.end() <= word.start() or OPENS_NOTHING_NEW.match(text, call.start()):
                continue
            if not (self._platform.libc == "glibc" and ASKS_FOR_LIBC.match(text, call.end())):
                yield call.span()

    def _mentions(self, name: bytes) -> Iterator[tuple[str, int, int]]:
        for module in self._searched:
            text, end = self._code.text(module), 0
            while (start := text.find(name, end)) >= 0:
                end = start + len(name)
                if not _is_word_part(text[start - 1 : start]) and not _is_word_part(text[end : end + 1]):
                    yield module, start, end

    def _first_calls_at_the_top(self, mentions: list[tuple[str, int, int]]) -> list[tuple[str, int, int]]:
        """In each module, the first mention that is outside every definition and is no import."""
        found: dict[str, tuple[str, int, int]] = {}
        first_definition = cache(lambda module: self._code.text(module).find(b"def "))
        for module, start, end in mentions:
            text = self._code.text(module)
            line_start = text.rfind(b"\n", max(start - LONGEST_LINE, 0), start) + 1
            if module in found or start - line_start > LONGEST_LINE:
                continue
            if text[line_start:start].lstrip().startswith((*IMPORT, *NOT_CODE, b"def ", b"class ")):
                continue
            is_indented = text[line_start : line_start + 1].isspace()
            # A call in a function is nearly always below a definition, which is quicker to see than its indentation.
            if not is_indented or (text[end : end + 1] == b"(" and not 0 <= first_definition(module) < start):
                found[module] = module, start, end
        return list(found.values())

    def _site(self, module: str, start: int, end: int, depth: int, names: dict[bytes, int]) -> list[Site]:
        """The site of a word, if it is in code. What others can call to get there is added to `names`."""
        text = self._code.text(module)
        line_start = text.rfind(b"\n", 0, start) + 1
        before = text[line_start:start].lstrip()
        if before.startswith(NOT_CODE) or before in (b"def ", b"class "):
            return []
        if before.endswith((b'"', b"'")) or text.count(b'"""', 0, start) % 2:
            return []  # it is in a string
        if before.startswith(IMPORT) or not before:
            if renamed := RENAMED.match(text, end):
                names.setdefault(renamed[1], depth)
            if before or renamed:
                return []
        line = text.count(b"\n", 0, start) + 1
        definitions = self._definitions_around(text, line_start)
        if definitions is None:
            self.unfollowed.append(self._code.source_line(module, line))
            return []
        if header := HEADER.match(before):
            names.setdefault(header[2], depth + 1)  # it has the word as a base class or a default
        elif not IS_CALLED.match(text, end - 1) and not definitions and (assigned := ALIAS.fullmatch(before)):
            names.setdefault(assigned[1], depth)
        if called := _name_that_callers_use(definitions):
            names.setdefault(called, depth + 1)
        is_in_function = any(keyword == b"def" for keyword, _ in definitions)
        path = tuple(name.decode() for _, name in definitions)
        return [Site(module, line, path, is_in_function, depth)]

    def _definitions_around(self, text: bytes, line_start: int) -> list[tuple[bytes, bytes]] | None:
        """The keyword and name of each `def` and `class` that holds a line, as the indentation above it shows."""
        found: list[tuple[bytes, bytes]] = []
        limit = 1 << 16
        end = text.find(b"\n", line_start) % (len(text) + 1)
        while limit and end > 0:
            self._lines_left -= 1
            if self._lines_left < 0:
                return None
            start = text.rfind(b"\n", 0, end) + 1
            line = text[start:end].lstrip()
            indent = end - start - len(line)
            if line and indent < limit and not line.startswith((b"#", b")", b"]", b"}", b'"', b"'")):
                if start < line_start and (header := HEADER.match(line)):
                    found.insert(0, (header[1], header[2]))
                limit = indent
            end = start - 1
        return found


def _likely_modules(modules: list[str], has_modules: bool) -> list[str]:
    """A package with extension modules seldom needs ctypes, so there only the top and the likely names are read."""
    deepest = 0 if has_modules else 1
    return [module for module in modules if module.count(".") <= deepest or _is_likely(module)]


def _is_likely(module: str) -> bool:
    return "ctypes" in module or "ffi" in module or LIKELY_NAME.search(module, module.rfind(".")) is not None


def _is_word_part(character: bytes) -> bool:
    return character.isalnum() or character == b"_"


def _name_that_callers_use(definitions: list[tuple[bytes, bytes]]) -> bytes | None:
    """An inner function is reached through the outer one, and a special method through its class."""
    for number, (keyword, name) in enumerate(definitions):
        if keyword == b"def":
            return definitions[number - 1][1] if number and name.startswith(b"__") else name
    return None
