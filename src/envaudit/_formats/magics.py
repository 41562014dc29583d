"""The first bytes by which files are told apart."""

# Those of Mach-O give a thin file's byte order, and the layout of an entry in a universal file's table.
THIN_MAGICS = {b"\xcf\xfa\xed\xfe": "<", b"\xce\xfa\xed\xfe": "<", b"\xfe\xed\xfa\xcf": ">", b"\xfe\xed\xfa\xce": ">"}
UNIVERSAL_MAGICS = {b"\xca\xfe\xba\xbe": ">I4xII4x", b"\xca\xfe\xba\xbf": ">I4xQQ8x"}
REPLACEMENT_CHARACTER = "\ufffd".encode()
FILTERED_STARTS = (b"\x7fELF", b"MZ", REPLACEMENT_CHARACTER, b"\xcf" + REPLACEMENT_CHARACTER)


def is_filtered(start: bytes) -> bool:
    """Whether it was once read as UTF-8 text, which replaced every byte that is not."""
    return start.startswith(FILTERED_STARTS) and start.count(REPLACEMENT_CHARACTER) > 1 and b"\0" in start
