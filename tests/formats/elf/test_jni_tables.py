"""The tables that a JNI library passes to `RegisterNatives`."""

import struct

import pytest

from envaudit._formats.elf.jni_tables import MAX_SEGMENTS
from tests.support.binaries import read
from tests.support.elf import library

TABLE = """
static void start(void) {}
struct { const char *name, *descriptor; void *function; } methods[] = {{"start", "()V", start}};
"""
SEGMENT_SIZE = 56


@pytest.mark.parametrize(("segments", "expected"), [(MAX_SEGMENTS, {("start", "()V")}), (MAX_SEGMENTS + 1, set())])
def test_a_table_is_read_unless_the_file_has_too_many_segments(tmp_path, segments, expected):
    path = library(tmp_path / "libjni.so", source=TABLE)
    data = bytearray(path.read_bytes())
    (start,), (count,) = struct.unpack_from("<Q", data, 32), struct.unpack_from("<H", data, 56)
    headers = data[start : start + SEGMENT_SIZE * count].ljust(SEGMENT_SIZE * segments, b"\0")
    struct.pack_into("<Q", data, 32, len(data))
    struct.pack_into("<H", data, 56, segments)
    path.write_bytes(data + headers)
    assert read(path).registered_methods() == expected
