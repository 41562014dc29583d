"""Small Mach-O files that would cost without bound."""

import struct

from envaudit._formats.macho.binary import MAX_COMMANDS
from tests.support.binaries import read


def dylib_of(path, commands, rest=b""):
    table = b"".join(commands)
    path.write_bytes(struct.pack("<8I", 0xFEEDFACF, 0x100000C, 0, 6, len(commands), len(table), 0, 0) + table + rest)
    return read(path)


def test_load_commands_are_limited(tmp_path):
    rpath = struct.pack("<3I4s", 0x8000001C, 16, 12, b"/a")
    assert len(dylib_of(tmp_path / "x", [rpath] * 100).search_paths) == 100
    assert dylib_of(tmp_path / "x", [rpath] * (MAX_COMMANDS + 1)).damage == "garbled"


def test_a_trie_whose_nodes_overlap_is_not_read_to_its_end(tmp_path):
    # Each child skips its own details to land on one list of edges, which they all share.
    count, first = 50, 2 + 50 * 4
    root = bytes([0, count]) + b"".join(
        bytes([65 + number, 0, (first + number) % 128 + 128, (first + number) // 128]) for number in range(count)
    )
    trie = root + bytes(range(count, 0, -1)) + b"\0\1" + b"x" * 1000 + b"\0\0"
    binary = dylib_of(tmp_path / "x", [struct.pack("<4I", 0x80000033, 16, 48, len(trie))], trie)
    assert 0 < len(list(binary.exports())) < 5
    assert 0 < len(binary.defines({chr(65 + number) for number in range(count)})) < 5
