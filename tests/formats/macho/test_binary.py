"""The Mach-O reader, against LIEF and on damaged files."""

import random

import lief

from envaudit._formats.macho.binary import MachOBinary
from envaudit._model.binary import Unusable
from tests.support.binaries import exercise, mutations, read
from tests.support.downloads import macos_wheels
from tests.support.macho import dylib, universal


def test_it_agrees_with_lief_on_real_wheels():
    shapes = set()
    for path in [*macos_wheels().rglob("*.so"), *macos_wheels().rglob("*.dylib")]:
        whole = lief.MachO.parse(str(path))
        ours, theirs = read(path, "aarch64"), next(one for one in whole if one.header.cpu_type.name == "ARM64")
        shapes.add((theirs.has_dyld_chained_fixups, whole.size))
        own = [library.name for library in theirs.libraries if library.command.name == "ID_DYLIB"]
        assert [ours.soname, *(need.name for need in ours.needs)] == (own or [None]) + [
            one.name for one in theirs.libraries if one.name not in own
        ]
        assert list(ours.search_paths) == [rpath.path for rpath in theirs.rpaths]
        binds = (theirs.dyld_chained_fixups or theirs.dyld_info).bindings
        imports = {
            (bind.symbol.name, bind.library.name if bind.library_ordinal > 0 else None, bind.weak_import)
            for bind in binds
            if bind.library_ordinal not in (0, -3)
        }
        assert {(name, group.library, group.weak) for group in ours.imports for name in group.names} == imports
        exports = {export.symbol.name for export in (theirs.dyld_exports_trie or theirs.dyld_info).exports}
        assert set(ours.exports()) == exports
        assert ours.defines(exports | {"_no_such_symbol"}) == exports
    assert shapes == {(True, 1), (False, 1), (False, 2)}


def test_a_universal_file_gives_the_slice_that_is_asked_for(tmp_path):
    slices = {arch: dylib(tmp_path / arch, arch=arch, defines=[f"on_{arch}"]) for arch in ("x86_64", "arm64")}
    path = universal(tmp_path / "libx.dylib", **slices)
    assert list(read(path, "aarch64").exports("_on")) == ["_on_arm64"]
    assert list(read(path, "x86_64").exports("_on")) == ["_on_x86_64"]
    assert read(path).arches == ("x86_64", "aarch64")


def test_a_java_class_has_the_same_magic(tmp_path):
    (tmp_path / "A.class").write_bytes(b"\xca\xfe\xba\xbe\0\0\0\x3d" + bytes(2000))
    assert read(tmp_path / "A.class").damage == "not-binary"


def test_truncated_and_garbled_files_give_a_binary_or_a_reason(tmp_path):
    path = dylib(
        tmp_path / "libx.dylib", defines=["f", "fg"], imports={"@rpath/liby.dylib": ["y"]}, rpaths=["@loader_path"]
    )
    thin = path.read_bytes()
    chained = min(macos_wheels().glob("pyproj/.dylibs/*"), key=lambda file: file.stat().st_size).read_bytes()
    for size in range(4, len(thin), 97):
        path.write_bytes(thin[:size])
        assert read(path).damage == "truncated"
    kinds = set()
    for data in [*mutations(thin, random.Random(1), 600), *mutations(chained, random.Random(2), 400)]:
        path.write_bytes(data)
        kinds.add(type(exercise(read(path))))
    assert kinds == {MachOBinary, Unusable}
