"""The order in which files are tried as roots."""

from collections import Counter
from collections.abc import Mapping

from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile
from envaudit._model.names import base_name


def in_load_order(files: Mapping[NativeFile, Binary]) -> list[NativeFile]:
    """Modules and programs come first. Then come the libraries, each before those that it needs.

    A library that something needs is loaded in that file's closure, with its search paths, and never alone.
    """
    first = [file for file in files if file.type != "library"]
    libraries = [file for file in files if file.type == "library"]
    by_name = {base_name(path).lower(): file for file in libraries for path in file.paths}

    def needs_of(file: NativeFile) -> list[NativeFile]:
        found = (by_name.get(base_name(need.name).lower()) for need in files[file].needs)
        return [library for library in dict.fromkeys(found) if library and library is not file]

    needs = {file: needs_of(file) for file in libraries}
    needed_by = Counter(library for found in needs.values() for library in found)
    order = [file for file in libraries if not needed_by[file]]
    for file in order:
        for library in needs[file]:
            needed_by[library] -= 1
            if not needed_by[library]:
                order.append(library)
    in_cycles = [file for file in libraries if needed_by[file]]
    return first + order + in_cycles
