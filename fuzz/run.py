"""Fuzzes one parser with atheris: python -m fuzz.run PARSER SEEDS [-max_total_time=300]

Any exception is a find, and so is an input that takes seconds or a gigabyte.
"""

import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

import atheris

with atheris.instrument_imports(
    include=[
        "envaudit._formats",
        "envaudit._components",
        "envaudit._loaders",
        "envaudit._c_apis",
        "envaudit._explain",
        "envaudit._scanners",
    ]
):
    from envaudit._c_apis.function_lists import find_list
    from envaudit._c_apis.string_table import string_table
    from envaudit._explain.symptoms import read_clues
    from envaudit._formats.address_space import AddressSpace, Region
    from envaudit._formats.elf import hash as elf_hash
    from envaudit._formats.file_bytes import DamagedError, Span
    from envaudit._formats.jar_metadata import pom_dependencies, read_manifest
    from envaudit._formats.java_class import called_methods, called_on_loading, class_strings, native_methods
    from envaudit._formats.store import BinaryStore
    from envaudit._knowledge.yaml_nodes import parse_documents
    from envaudit._loaders.ld_cache import read_ld_cache
    from envaudit._model.errors import EnvauditError
    from envaudit._model.java import Coordinates
    from envaudit._model.tree import Entry, Kind, Tree
    from envaudit._scanners.java.class_path_option import argument_file_words
    from envaudit._scanners.profiles.machine import machine_of_profile
    from envaudit._scanners.profiles.reading import parse_profile
    from envaudit._sources.pyinstaller import packed_files
    from tests.support.binaries import exercise
    from tests.support.components import labels_in

LIMITS = ["-timeout=3", "-rss_limit_mb=1024", "-max_len=65536", "-print_final_stats=1"]


class OneFile(Tree):
    def __init__(self, data: bytes) -> None:
        super().__init__()
        self._data = data

    def entry(self, real_path: str) -> Entry:
        return Entry("file", len(self._data))

    def read_link(self, real_path: str) -> str:
        raise OSError("not a link")

    def entries(self, real_path: str) -> Mapping[str, Kind]:
        return {}

    def read(self, real_path: str, offset: int, size: int) -> bytes:
        # A real file would allocate all that is asked for.
        assert offset >= 0 and offset + size <= len(self._data)
        return self._data[offset : offset + size]

    def close(self) -> None:
        pass


def binary(magics: tuple[bytes, ...], data: bytes) -> None:
    if data.startswith(magics):
        exercise(BinaryStore(OneFile(data)).open("/libx.so"))
        elf_hash.gnu_hash.cache_clear()
        elf_hash.sysv_hash.cache_clear()


def components(data: bytes) -> None:
    labels_in(BinaryStore(OneFile(data)).open("/libwebp.so"))


def cython_table(data: bytes) -> None:
    """The first byte stands for the length of a list's signatures."""
    constants = [Region(0, Span(OneFile(data), "/x.so", 0, len(data)))]
    table = string_table(AddressSpace(constants, constants, lambda space, address: iter(())))
    if table:
        _ = find_list("shapes", table, data[0], may_be_variables=True).likeliest


def java_class(data: bytes) -> None:
    for parse in (native_methods, class_strings, called_methods, called_on_loading):
        with suppress(DamagedError):
            parse(data)


def java_text(data: bytes) -> None:
    read_manifest(data)
    pom_dependencies(data, Coordinates("group", "name", "1"))
    argument_file_words(data.decode("utf-8", "replace"))


def pyinstaller(data: bytes) -> None:
    with suppress(OSError):
        packed_files(OneFile(data), "/app", len(data))


def error_text(data: bytes) -> None:
    read_clues(data.decode("utf-8", "replace"))


def profile(data: bytes) -> None:
    path = Path("base.yaml")
    with suppress(EnvauditError):
        machine = machine_of_profile(parse_profile(path, parse_documents(path, data)), "base")
        assert all(map(machine.tree.is_file, machine.described))


PARSERS = {
    "elf": partial(binary, (b"\x7fELF",)),
    "macho": partial(binary, (b"\xcf\xfa", b"\xce\xfa", b"\xfe\xed", b"\xca\xfe")),
    "pe": partial(binary, (b"MZ",)),
    "components": components,
    "cython-table": cython_table,
    "ld-cache": read_ld_cache,
    "java-class": java_class,
    "java-text": java_text,
    "pyinstaller": pyinstaller,
    "error-text": error_text,
    "profile": profile,
}

if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in PARSERS:
        sys.exit(f"{__doc__}\nPARSER is one of: {', '.join(PARSERS)}")
    atheris.Setup([sys.argv[0], *LIMITS, *sys.argv[2:]], PARSERS[sys.argv[1]])
    atheris.Fuzz()
