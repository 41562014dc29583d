"""The Python files of one package, searched as bytes and parsed only where a search hits."""

import errno
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial

from envaudit._formats.file_bytes import encode
from envaudit._formats.search import contains
from envaudit._model.application import Application
from envaudit._model.environment import Environment
from envaudit._model.package import Package, StandardLibrary
from envaudit._model.usage import SourceLine
from envaudit._python_source.import_index import ImportIndex, import_lines
from envaudit._python_source.import_statements import Import, ImportReader
from envaudit._python_source.loader_functions import LOADER_HINTS
from envaudit._python_source.syntax import with_parents
from envaudit._python_source.tracing.skeleton import Skeletons

TEST_DIRECTORY = re.compile(r"\.(tests?|testing|examples?|benchmarks?)(?=\.)")
WORD = re.compile(rb"[\w\x80-\xff]+")  # in bytes, `\w` is only ASCII
ASSIGNED_ATTRIBUTE = re.compile(rb"\.(\w+)(?= {0,40}(?:[,:)][^\n=]{0,200})?=(?!=))")
SETS_BY_NAME = re.compile(rb"\bsetattr\((?!self\b|cls\b)|\.__dict__\b|\bvars\(")
VERSION_AT_THE_END = re.compile(rb"(?<=[A-Za-z])[\d_]*\d$")


class PackageCode:
    def __init__(self, environment: Environment, package: Package, skipped: dict[str, str]) -> None:
        """`skipped` gets the path of each file that cannot be read in full, with the reason."""
        self.skipped = skipped
        self.environment = environment
        self.skeletons = Skeletons(self.read, skipped)
        self._tree = environment.machine.tree
        self.os = environment.machine.platform.os
        self._import_directories = environment.import_directories
        if isinstance(package, StandardLibrary):
            self._import_directories = (package.directory,)
        self.package = package
        self.sets_attributes_by_name = cache(lambda path: SETS_BY_NAME.search(self.read(path)) is not None)
        self._texts: dict[str, bytes] = {}
        self.size_in_memory = 0  # of those texts
        self._index: ImportIndex | None = None
        self._mentions: dict[tuple[str, ...], list[str]] = {}
        self._imports: dict[str, Sequence[Import]] = {}
        # For each last part of a name whose search has run to its end, the statements by the module that they name.
        self._importers: dict[str, dict[str, list[Import]]] = {}
        self._outside_importers: dict[str, Sequence[Import]] = {}
        self._computed_importers: dict[str, Sequence[Import]] = {}
        self._import_words: dict[str, frozenset[bytes]] = {}

    @cached_property
    def paths(self) -> dict[str, str]:
        """The path of each module, the shallowest first. Tests and examples count only if the package imports them."""
        if isinstance(self.package, Application):
            return dict(self.package.modules)
        modules: list[tuple[str, str]] = []
        remaining = self.package.sources
        for directory in self._import_directories:
            prefix = directory + "/"
            modules += [
                (path[len(prefix) : -3].replace("/", "."), path) for path in remaining if path.startswith(prefix)
            ]
            remaining = [path for path in remaining if not path.startswith(prefix)]
        modules = self._without_unimported_tests(modules)
        modules.sort(key=lambda module: (module[1].count("/"), "__init__" not in module[1], module[1]))
        paths = {name.removesuffix(".__init__"): path for name, path in modules}
        return paths | {posixpath.basename(path).replace(".", "-"): path for path in self.package.startup_files}

    @cached_property
    def top_level(self) -> list[str]:
        """A namespace package has no file, so its children are at the top."""
        return [module for module in self.paths if self.paths.keys().isdisjoint(with_parents(module)[:-1])]

    @cached_property
    def top_level_names(self) -> set[str]:
        """The first part of each module's name."""
        return {module.partition(".")[0] for module in self.paths}

    @cached_property
    def assigned_attributes(self) -> set[str]:
        """All that may be assigned to anywhere, of whatever object."""
        return {name.decode() for module in self.paths for name in ASSIGNED_ATTRIBUTE.findall(self.text(module))}

    def has_module(self, module: str) -> bool:
        """Whether the package has it, as source or as an extension module."""
        return module in self.paths or module in self._extension_modules

    @property
    def index(self) -> ImportIndex:
        if self._index is None:
            texts = ((module, self._texts.get(module) or self.read(path)) for module, path in self.paths.items())
            self._index = ImportIndex(texts)
        return self._index

    def mentioning(self, *words: str) -> Iterator[str]:
        """The modules whose text has any of the words. Files are read only as far as someone iterates."""
        if words in self._mentions:
            yield from self._mentions[words]
            return
        needles, found = list(map(encode, words)), []
        for module in self.paths:
            if contains(self.text(module), *needles):
                found.append(module)
                yield module
        self._mentions[words] = found

    def with_loader_hints(self) -> Sequence[str]:
        if self._index:
            return self._index.with_loader_hints
        readings, found = self.environment.machine.readings, []
        for module, path in self.paths.items():
            if readings.of(self._tree.resolve(path) or path, "loader hints", partial(self._may_have_hints, module)):
                found.append(module)
        return found

    def _may_have_hints(self, module: str) -> bool:
        return contains(self.text(module), *LOADER_HINTS) or self.paths[module] in self.skipped

    def naming(self, identifier: str) -> Iterator[str]:
        """The modules whose text has the identifier as a whole word."""
        whole = re.compile(rb"%s(?!\w)(?<!\w%s)" % ((re.escape(encode(identifier)),) * 2))
        return (module for module in self.mentioning(identifier) if whole.search(self.text(module)))

    def importers_of(self, module: str) -> Iterator[Import]:
        """The statements of this package that name the module."""
        word = module.rpartition(".")[2]
        if word in self._importers:
            yield from self._importers[word].get(module, ())
            return
        by_module = defaultdict(list)
        for importer, _ in self.index.mentioning(word):
            for statement in self.imports(importer) if self.imports_word(importer, word) else ():
                for imported in statement.modules:
                    by_module[imported].append(statement)
                if module in statement.modules:
                    yield statement
        self._importers[word] = by_module

    def importers_from_outside(self, module: str) -> Sequence[Import]:
        """The statements that may import a module of any package, apart from those in the modules below it."""
        if module not in self._outside_importers:
            self._outside_importers[module] = list(self._find_importers_from_outside(module))
        return self._outside_importers[module]

    def _find_importers_from_outside(self, module: str) -> Iterator[Import]:
        top, (parent, _, word) = module.partition(".")[0], module.rpartition(".")
        is_own = top in self.top_level_names
        # Another package's module can only be named in full, or be taken from the package above it.
        spellings = [encode(word)] if is_own else [encode(module), encode(f"from {parent} ")]
        for importer, lines in self.index.mentioning(word):
            if f"{importer}.".startswith(f"{module}.") or not contains(lines, *spellings):
                continue
            if self.imports_word(importer, word):
                yield from (statement for statement in self.imports(importer) if module in statement.modules)
        # What the standard library imports by a computed name is always its caller's choice.
        if isinstance(self.package, Application) or (is_own and not isinstance(self.package, StandardLibrary)):
            yield from self.computed_importers_of(module)

    @cached_property
    def with_computed_imports(self) -> list[str]:
        """The modules that import by a name which is no constant."""
        by_name = self.index.importing_by_name
        return [module for module in by_name if not all(one.modules for one in self.imports(module))]

    def first_line_with(self, module: str, pattern: re.Pattern[bytes]) -> SourceLine | None:
        """Outside comments."""
        text = self.text(module)
        for found in pattern.finditer(text):
            if b"#" not in text[text.rfind(b"\n", 0, found.start()) + 1 : found.start()]:
                return self.source_line(module, text.count(b"\n", 0, found.start()) + 1)
        return None

    def computed_importers_of(self, module: str) -> Sequence[Import]:
        """The statements that import by a computed name, in the files that have the end of this name in quotes."""
        word = module.rpartition(".")[2]
        if word not in self._computed_importers:
            statements = (statement for importer in self._quoting(word) for statement in self.imports(importer))
            self._computed_importers[word] = [statement for statement in statements if not statement.modules]
        return self._computed_importers[word]

    def may_import(self, module: str) -> Iterator[str]:
        """The modules that have the last part of its name in an import or in quotes. None of them is parsed."""
        word = module.rpartition(".")[2]
        importers = [importer for importer, _ in self.index.mentioning(word) if self.imports_word(importer, word)]
        return iter(dict.fromkeys([*importers, *self._quoting(word)]))

    def imports_word(self, module: str, word: str) -> bool:
        """Whether one of the module's imports has the word in it. The module is not parsed."""
        if module not in self._import_words:
            self._import_words[module] = frozenset(WORD.findall(import_lines(self.text(module))))
        return encode(word) in self._import_words[module]

    def imports(self, module: str) -> Sequence[Import]:
        if module not in self.paths:
            return ()
        if module not in self._imports:
            package = module if self.paths[module].endswith("/__init__.py") else module.rpartition(".")[0]
            reader = ImportReader(module, package, runs_python_2(self.environment))
            self._imports[module] = reader.read(self.text(module))
        return self._imports[module]

    def source_line(self, module: str, line: int) -> SourceLine:
        return SourceLine(self.paths[module], line)

    def text(self, module: str) -> bytes:
        if module not in self._texts:
            self._texts[module] = self.read(self.paths[module])
            self.size_in_memory += len(self._texts[module])
        return self._texts[module]

    def release(self) -> None:
        self._texts.clear()
        self.size_in_memory = 0
        self.skeletons.release()

    def read(self, path: str) -> bytes:
        """The code in a Python file of any package. Of a `.pth` file, only the lines that import are code."""
        try:
            data = self._tree.read_bytes(path)
        except OSError as error:
            if error.errno != errno.ENOENT:
                self.skipped[path] = f"it cannot be read: {error.strerror}"
            return b""
        return re.sub(rb"(?m)^(?!import[ \t]).*", b"", data) if path.endswith(".pth") else data

    @cached_property
    def _extension_modules(self) -> set[str]:
        return {file.module for file in self.environment.files_of(self.package) if file.module}

    def _quoting(self, word: str) -> Iterator[str]:
        """The modules that import by name, and in which a string ends in the word.

        A string may also have the word without its version, and compute that, as in `f"_core{minor}"`.
        """
        whole = encode(word)
        endings = [whole + b'"', whole + b"'"]
        if (stem := VERSION_AT_THE_END.sub(b"", whole)) != whole:
            endings += [stem + gap + mark for gap in (b"", b"_") for mark in (b'"', b"'", b"{", b"%")]
        return (module for module in self.index.importing_by_name if contains(self.text(module), *endings))

    def _without_unimported_tests(self, modules: list[tuple[str, str]]) -> list[tuple[str, str]]:
        """Tests are half of the source of many packages. Those that an `__init__.py` above them imports are kept."""
        paths = dict(modules)

        @cache
        def is_imported(parent: str, directory: str) -> bool:
            statement = re.compile(rb"\n(?:from|import) [^\n#]*\b%s\b" % directory.encode())
            inits = [paths.get(f"{package}.__init__") for package in with_parents(parent)]
            texts = [self.read(path) for path in inits if path]
            return any(statement.search(b"\n" + text) for text in texts if directory.encode() in text)

        kept = []
        for name, path in modules:
            tests = TEST_DIRECTORY.search(name)
            if tests is None or is_imported(name[: tests.start()], tests[1]):
                kept.append((name, path))
        return kept


def runs_python_2(environment: Environment) -> bool:
    version = environment.python.version if environment.python else None
    return version is not None and version[0] == 2
