"""Follows imports inside one package, to learn what importing it is sure to load."""

from collections import deque
from collections.abc import Iterable, Iterator

from envaudit._model.package import normalise
from envaudit._python_source.package_code import PackageCode
from envaudit._python_source.statements import Import, Runs
from envaudit._python_source.syntax import with_parents


class ImportPath:
    """The modules that some starting modules import unconditionally."""

    def __init__(self, code: PackageCode, starts: Iterable[str], in_progress: Iterable[str] = ()) -> None:
        """Importing a module that is part-way through its own import does nothing."""
        self._code = code
        self._in_progress = frozenset(in_progress)
        self._reached = dict.fromkeys(start for start in starts if start not in self._in_progress)
        self._pending = deque(start for start in self._reached if start in code.paths)
        self._unreachable: set[str] = set()

    def reaches(self, module: str) -> bool:
        # Either direction alone can mean parsing thousands of files, but one of the two is nearly always short.
        seen = {module}
        backward = _walk_back(self._code, module, seen)
        while seen.isdisjoint(self._reached):
            if not self._pending or module in self._unreachable:
                return False
            self._step_forward()
            if seen.isdisjoint(self._reached) and next(backward, None) is None:
                self._unreachable |= seen
                return False
        return True

    def soon_reaches(self, module: str, most_files: int) -> bool:
        """Like `reaches`, for when a "no" is safe and not worth reading a large package for."""
        for _ in range(most_files):
            if module in self._reached or not self._pending:
                break
            self._step_forward()
        return module in self._reached

    def _step_forward(self) -> None:
        for found in self._code.imports(self._pending.popleft()):
            if is_unconditional(found):
                for module in sorted(found.modules.difference(self._reached, self._in_progress)):
                    self._reached[module] = None
                    if module in self._code.paths:
                        self._pending.append(module)


def is_unconditional(found: Import) -> bool:
    return found.runs == Runs.ALWAYS and found.function is None


def _walk_back(code: PackageCode, module: str, seen: set[str]) -> Iterator[Import]:
    """Walks back from a module, adding to `seen` all that cannot be imported without it. Yields each import met."""
    pending = deque([module])
    while pending:
        for importer, found in code.importers_of(pending.popleft()):
            if is_unconditional(found) and importer not in seen:
                seen.add(importer)
                pending.append(importer)
            yield found


def has_fallback(code: PackageCode, module: str) -> bool:
    """Whether the package catches a failure to import the module, or something that needs it."""
    return any(found.runs == Runs.GUARDED for found in _walk_back(code, module, {module}))


def is_never_imported(code: PackageCode, module: str) -> bool:
    """Whether every import of it is dead here, in a package that does not import by computed names."""
    runs = {found.runs for _, found in code.importers_of(module)}
    return runs == {Runs.NEVER} and not any(code.mentioning("import_module", "__import__", "__getattr__", "lazy"))


def entry_points(code: PackageCode, module: str) -> list[str]:
    """What a user of the package imports: the top-level package of the module, and the one named like the package."""
    tops = [name for name in code.top_level if not name.endswith("-pth")]
    own = [name for name in tops if name in with_parents(module)]
    namesakes = [name for name in tops if any(_is_namesake(name, alias) for alias in code.package.aliases)]
    return own + namesakes or (tops if len(tops) == 1 else [])


def _is_namesake(module: str, package: str) -> bool:
    return f"-{normalise(module)}-" in f"-{package}-" or package == f"py{normalise(module)}"
