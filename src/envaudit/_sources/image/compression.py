"""Decompresses a layer or a whole archive. Media types are often wrong, so the first bytes decide."""

import re
import sys
import zlib
from collections.abc import Iterator

from envaudit._sources.image.limits import ImageError
from envaudit._sources.image.tar import CUT_OFF, Read

GZIP = b"\x1f\x8b\x08"
ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")  # a frame, or one to be skipped
INPUT_SIZE = 128 << 10
CHUNK = 1 << 20  # the most that comes out at a time


def decompress(read: Read) -> Iterator[bytes] | None:
    """The data in chunks, or None if it is not compressed."""
    magic = read(0, 4)
    if magic.startswith(GZIP):
        return _gunzip(_input(read))
    return _unzstd(_input(read)) if ZSTD.match(magic) else None


def _input(read: Read) -> Iterator[bytes]:
    at = 0
    while data := read(at, INPUT_SIZE):
        at += len(data)
        yield data


def _gunzip(inputs: Iterator[bytes]) -> Iterator[bytes]:
    stream = None
    try:
        for data in inputs:
            # Streams may follow each other, as in eStargz, and zeros may pad the last.
            while data := (data if stream else data.lstrip(b"\0")):
                stream = stream or zlib.decompressobj(zlib.MAX_WBITS | 16)
                yield stream.decompress(data, CHUNK)
                data, stream = (stream.unused_data, None) if stream.eof else (stream.unconsumed_tail, stream)
    except zlib.error:
        raise ImageError("has garbled gzip data") from None
    if stream:
        raise ImageError(CUT_OFF)


def _unzstd(inputs: Iterator[bytes]) -> Iterator[bytes]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    frame = None
    try:
        for data in inputs:
            while data or (frame and not frame.needs_input):
                frame = frame or zstd.ZstdDecompressor()
                yield frame.decompress(data, CHUNK)
                data, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
    except zstd.ZstdError as error:
        raise ImageError(f"has zstd data that cannot be read ({error})") from None
    if frame:
        raise ImageError(CUT_OFF)
