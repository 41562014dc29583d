"""Packs files as PyInstaller does."""

import struct
import zlib


def pyinstaller_archive(files):
    """What a one-file program has after its launcher. Text stands for a link to that path."""
    data = table = b""
    for name, content in files.items():
        kind, plain = (b"n", content.encode() + b"\0") if isinstance(content, str) else (b"b", content)
        stored, padded = zlib.compress(plain), name.encode() + bytes(16 - (len(name) + 2) % 16)
        table += struct.pack("!4IBc", 18 + len(padded), len(data), len(stored), len(plain), 1, kind) + padded
        data += stored
    cookie = struct.pack(
        "!8s4I64s", b"MEI\x0c\x0b\x0a\x0b\x0e", len(data) + len(table) + 88, len(data), len(table), 311, b""
    )
    return data + table + cookie
