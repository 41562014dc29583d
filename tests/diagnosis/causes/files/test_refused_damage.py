import struct

import pytest

import envaudit
from tests.support.commands import run
from tests.support.elf import library, module
from tests.support.environments import SUFFIX, Site
from tests.support.macho import bundle
from tests.support.reports import commands, only, verdicts
from tests.support.roots import LIB, make_root
from tests.support.tools import needs_glibc

PT_LOAD, LC_CODE_SIGNATURE, LC_UNKNOWN = 1, 0x1D, 0x7F


def change_segment(path, shift=0, alignment=None):
    """Change the header of the second loaded segment, which holds the code."""
    data = bytearray(path.read_bytes())
    (start,), (count,) = struct.unpack_from("<Q", data, 32), struct.unpack_from("<H", data, 56)
    at = [at for at in range(start, start + 56 * count, 56) if data[at : at + 4] == struct.pack("<I", PT_LOAD)][1]
    struct.pack_into("<Q", data, at + 8, struct.unpack_from("<Q", data, at + 8)[0] + shift)
    if alignment:
        struct.pack_into("<Q", data, at + 48, alignment)
    path.write_bytes(data)
    return path


def test_a_segment_whose_offset_and_address_disagree(venv):
    core = library(venv / "pkg.libs/libcore.so", defines=["run"])
    module(venv / f"pkg/_ext{SUFFIX}", links=[core], runpath="$ORIGIN/../pkg.libs")
    venv.install("pkg", init="from . import _ext")
    change_segment(core, shift=8)
    error = venv.run("import pkg")
    assert "ELF load command address/offset not" in error
    found = only(venv.scan(), "error", "damaged-library")
    assert found.remediations[0].summary == "reinstall pkg"
    assert run("explain", "--format", "json", stdin=error).json["errors"][0]["findings"] == [found.fingerprint]


@needs_glibc
@pytest.mark.parametrize(("glibc", "expected"), [("2.34", [("error", "damaged-library")]), ("2.35", [])])
def test_an_older_glibc_also_holds_a_segment_to_the_alignment_that_it_states(tmp_path, glibc, expected):
    site = make_root(tmp_path)
    library(tmp_path / LIB / "libc.so.6", versions={f"GLIBC_{glibc}": ["newest"]})
    change_segment(module(site / "pkg/_ext.abi3.so"), alignment=0x200000)
    site.install("pkg", init="from . import _ext")
    assert verdicts(envaudit.scan("/opt/venv", root=tmp_path)) == expected


def test_arm64_code_for_macos_needs_a_signature(tmp_path):
    site = Site(tmp_path / "site", tag="cp311-abi3-macosx_11_0_arm64")
    path = bundle(site / "pkg/_ext.abi3.so")
    site.install("pkg", init="from . import _ext")
    signature, other = (struct.pack("<2I", command, 16) for command in (LC_CODE_SIGNATURE, LC_UNKNOWN))
    path.write_bytes(path.read_bytes().replace(signature, other, 1))
    assert "codesign --force --sign - " in commands(only(site.scan(), "error", "damaged-library"))[-1]
