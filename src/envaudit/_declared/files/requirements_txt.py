"""pip's requirements files, with those that they include."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from envaudit._declared.files.pyproject import add_local_project
from envaudit._declared.files.requirement_line import ADDRESS, read_requirement
from envaudit._declared.files.text import MAX_PACKAGES, read_text
from envaudit._declared.records import FromSource, Requirements
from envaudit._index.addresses import without_password
from envaudit._model.declaration import Format, Line
from envaudit._model.errors import EnvauditError
from envaudit._model.package import normalise

MAX_FILES = 100
LONGEST_LINE = 200_000  # with its continuations, which hold a hash for each of a release's files
COMMENT = re.compile(r"(^|\s)#.*")
VARIABLE = re.compile(r"\$\{([A-Z0-9_]+)\}")
FIRST_OPTION = re.compile(r"(^|\s)-(?=-|[a-zA-Z])")
HASH = re.compile(r"sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128}")
SHORT_OPTIONS = {
    "-r": "--requirement",
    "-c": "--constraint",
    "-e": "--editable",
    "-i": "--index-url",
    "-f": "--find-links",
    "-C": "--config-settings",
}
# The variable of uv's that an option adds to, and what separates the values there.
INDEX_OPTIONS = {
    "--extra-index-url": ("UV_INDEX", " "),
    "--find-links": ("UV_FIND_LINKS", ","),
    "--trusted-host": ("UV_INSECURE_HOST", " "),
}
UV_FLAGS = {"--no-index": "--no-index", "--pre": "--prerelease=allow"}
SWITCHES = (*UV_FLAGS, "--prefer-binary", "--require-hashes")
WITHOUT_EFFECT = ("--config-settings", "--global-option", "--install-option", "--use-feature")
WITH_VALUES = (*SHORT_OPTIONS.values(), *INDEX_OPTIONS, *WITHOUT_EFFECT, "--hash", "--no-binary", "--only-binary")


def read_requirements_txt(file: str) -> Requirements:
    reader = _Reader(Requirements(file=file, format=Format.REQUIREMENTS))
    reader.read(file, as_constraints=False)
    return reader.result


class _Reader:
    def __init__(self, result: Requirements) -> None:
        self.result = result
        self._read: set[tuple[str, bool]] = set()
        self._line_count = 0

    def read(self, file: str, as_constraints: bool) -> None:
        if (os.path.realpath(file), as_constraints) in self._read:
            return
        self._read.add((os.path.realpath(file), as_constraints))
        if len(self._read) > MAX_FILES:
            raise EnvauditError(f"{self.result.file} includes more than {MAX_FILES} files, which is the limit")
        for number, text in _logical_lines(read_text(file)):
            self._line_count += 1
            if self._line_count > MAX_PACKAGES or len(text) > LONGEST_LINE:
                limits = f"{MAX_PACKAGES:,} requirements, of {LONGEST_LINE:,} characters each"
                raise EnvauditError(f"{file}:{number}: a requirements file may have at most {limits}")
            found = FIRST_OPTION.search(text)
            start = found.start() if found else len(text)
            line = Line(file, number)
            options = list(_options(text[start:], line))
            if requirement := text[:start].strip():
                self._add(requirement, line, _hashes(options, line), as_constraints)
            else:
                for name, value in options:
                    self._apply(name, value, line)

    def _add(self, text: str, place: Line, hashes: tuple[str, ...], as_constraints: bool) -> None:
        line = Line(place.file, place.number, without_password(text))
        found = read_requirement(_expanded(text, line), line, hashes)
        if not isinstance(found, FromSource):
            (self.result.constraints if as_constraints else self.result.wanted).append(found)
        elif not as_constraints:
            add_local_project(self.result, found)

    def _apply(self, name: str, value: str, line: Line) -> None:
        result, variables = self.result, self.result.index_variables
        if name in ("--requirement", "--constraint"):
            self.read(_included(value, line), as_constraints=name == "--constraint")
        elif name == "--editable":
            self._add(value, line, (), as_constraints=False)
        elif name == "--index-url":
            variables["UV_DEFAULT_INDEX"] = _expanded(value, line)
        elif name in INDEX_OPTIONS:
            variable, separator = INDEX_OPTIONS[name]
            value = _expanded(value, line)
            value = _folder_of_links(value, line) if name == "--find-links" else value
            variables[variable] = separator.join(filter(None, [variables.get(variable), value]))
        elif name in UV_FLAGS:
            result.index_flags.append(UV_FLAGS[name])
        elif name == "--prefer-binary":
            result.prefers_wheels = True
        elif name in ("--only-binary", "--no-binary"):
            chosen = result.source_only if name == "--no-binary" else result.wheels_only
            chosen.update(map(normalise, value.split(",")))
            if value == ":none:":
                chosen.clear()
        elif name == "--hash":
            raise EnvauditError(f"{line}: this hash belongs to no requirement; end the line before it with a backslash")


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each with the number of its first line. A backslash at the end of a comment joins nothing."""
    parts: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        line = COMMENT.sub("", line).rstrip()
        parts.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            if whole := "".join(parts).strip():
                yield number - len(parts) + 1, whole
            parts = []


def _options(text: str, line: Line) -> Iterator[tuple[str, str]]:
    try:
        # shlex is slow on a long list of hashes, and would take the backslashes out of a Windows path.
        has_quotes = "'" in text or '"' in text
        words = iter(shlex.split(text.replace("\\", "\\\\")) if has_quotes else text.split())
    except ValueError:
        raise EnvauditError(f"{line}: a quote is not closed") from None
    for word in words:
        name, _, value = word.partition("=")
        if word[:2] in SHORT_OPTIONS:
            name, value = SHORT_OPTIONS[word[:2]], word[2:]
        if name not in (*SWITCHES, *WITH_VALUES):
            # Another word may be an address with a password in it.
            what = f"{name!r} is not an option" if name.startswith("-") else "there is a word too many for a line"
            raise EnvauditError(f"{line}: {what} of a requirements file")
        if name in WITH_VALUES and not (value := value or next(words, "")):
            raise EnvauditError(f"{line}: {name} needs a value")
        yield name, value


def _hashes(options: list[tuple[str, str]], line: Line) -> tuple[str, ...]:
    hashes = tuple(value.lower() for name, value in options if name == "--hash")
    for value in hashes:
        if not HASH.fullmatch(value):
            raise EnvauditError(f"{line}: {value!r} is not a hash; write sha256: and 64 hexadecimal digits")
    return hashes


def _expanded(text: str, line: Line) -> str:
    def value_of(variable: re.Match[str]) -> str:
        if variable[1] == "PROJECT_ROOT" and variable[1] not in os.environ:
            return Path(line.file).absolute().parent.as_posix()  # PDM writes it, and uv fills it in
        if variable[1] not in os.environ:
            raise EnvauditError(f"{line}: the variable {variable[1]} is not set")
        return os.environ[variable[1]]

    return VARIABLE.sub(value_of, text)


def _included(value: str, line: Line) -> str:
    if ADDRESS.match(value):
        raise EnvauditError(f"{line}: a file cannot be included from an address; download it, and name the copy")
    path = os.path.normpath(os.path.join(os.path.dirname(line.file), _expanded(value, line)))
    if not os.path.exists(path):
        raise EnvauditError(f"{line}: {value} does not exist")
    return path


def _folder_of_links(value: str, line: Line) -> str:
    """Empty for a folder that is not there, which pip passes over."""
    if ADDRESS.match(value):
        return value
    places = (os.path.join(os.path.dirname(line.file), value), os.path.expanduser(value))
    return next((os.path.abspath(place) for place in places if os.path.exists(place)), "")
