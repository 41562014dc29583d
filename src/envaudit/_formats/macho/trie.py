"""The export trie of a Mach-O file."""

from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from envaudit._formats.file_bytes import LONGEST_NAME, Span, decode, encode

EXPORT_SYMBOL_FLAGS_REEXPORT = 8
NAME_BYTES_PER_TRIE_BYTE = 256  # edges share prefixes, but not without bound
EMPTY = -1  # Apple's linker puts a name that starts other names behind an edge with no label
MAX_EMPTY_EDGES = 64


class Node(Struct, frozen=True):
    terminal: int | None  # where its export's details are
    edges: dict[int, tuple[bytes, int]]  # by first byte: the label and the child's offset
    size: int  # of its edges


def read_uleb(data: bytes, at: int) -> tuple[int, int]:
    """The number and the offset after it. Raises IndexError if it does not end."""
    value = 0
    for shift in range(0, 70, 7):
        byte = data[at]
        at += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, at
    raise IndexError(at)


class ExportTrie:
    """Like dyld, it finds nothing in a part that is malformed."""

    def __init__(self, span: Span) -> None:
        self._span = span
        self._nodes: dict[int, Node] = {}
        self._unread = span.size  # real nodes do not overlap, so together they are no larger than the trie
        self._terminals: dict[str, int | None] = {}

    def has(self, name: str) -> bool:
        return self._terminal(name) is not None

    def reexport(self, name: str) -> tuple[int, str] | None:
        """The library ordinal and the name there, if the export only passes on another library's."""
        at = self._terminal(name)
        try:
            flags, at = read_uleb(self._data, at) if at is not None else (0, 0)
            if not flags & EXPORT_SYMBOL_FLAGS_REEXPORT:
                return None
            ordinal, at = read_uleb(self._data, at)
            return ordinal, decode(self._data[at : self._data.index(0, at, at + LONGEST_NAME)]) or name
        except (IndexError, ValueError):
            return None

    def offset_of(self, name: str) -> int | None:
        """How far an export of its own lies from the start of the image."""
        at = self._terminal(name)
        try:
            flags, at = read_uleb(self._data, at) if at is not None else (EXPORT_SYMBOL_FLAGS_REEXPORT, 0)
            return None if flags & EXPORT_SYMBOL_FLAGS_REEXPORT else read_uleb(self._data, at)[0]
        except IndexError:
            return None

    def names(self, prefix: str) -> Iterator[str]:
        wanted = encode(prefix)
        pending, seen = [(b"", 0)], {0}
        budget = self._span.size * NAME_BYTES_PER_TRIE_BYTE
        unread = self._span.size
        while pending and budget > 0 and unread >= 0:
            name, offset = pending.pop()
            node = self._nodes.get(offset) or self._read_node(offset)
            budget -= len(name) * (1 + len(node.edges))
            unread -= node.size
            if node.terminal is not None and name.startswith(wanted):
                yield decode(name)
            for label, child in node.edges.values():
                longer = name + label
                if child not in seen and len(longer) <= LONGEST_NAME and longer.startswith(wanted[: len(longer)]):
                    seen.add(child)
                    pending.append((longer, child))

    def _terminal(self, name: str) -> int | None:
        if name not in self._terminals:
            self._terminals[name] = self._walk(encode(name))
        return self._terminals[name]

    def _walk(self, wanted: bytes) -> int | None:
        at = offset = 0
        for _ in range(len(wanted) + MAX_EMPTY_EDGES):
            if (node := self._nodes.get(offset)) is None:
                if self._unread < 0:
                    break
                node = self._nodes[offset] = self._read_node(offset)
                self._unread -= node.size
            if at == len(wanted) and node.terminal is not None:
                return node.terminal
            edge = node.edges.get(wanted[at]) if at < len(wanted) else None
            if edge is None or not wanted.startswith(edge[0], at):
                edge = node.edges.get(EMPTY)
            if edge is None:
                break
            at, offset = at + len(edge[0]), edge[1]
        return None

    def _read_node(self, offset: int) -> Node:
        data, edges = self._data, {}
        start = at = 0
        try:
            size, terminal = read_uleb(data, offset)
            start = at = terminal + size + 1
            for _ in range(data[at - 1]):
                end = data.index(0, at, at + LONGEST_NAME)
                label = data[at:end]
                child, at = read_uleb(data, end + 1)
                edges[label[0] if label else EMPTY] = label, child
        except (IndexError, ValueError, OverflowError):
            return Node(None, {}, at - start)
        return Node(terminal if size else None, edges, at - start)

    @cached_property
    def _data(self) -> bytes:
        return self._span[:]
