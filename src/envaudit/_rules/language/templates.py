"""Text with `{field}` placeholders."""

import re
import shlex
from typing import Any, Literal

from envaudit._diagnosis.cause import FilePath, Symbol
from envaudit._model.text import format_size, printable
from envaudit._rules.language.yaml_nodes import Node, not_public, unknown
from envaudit._rules.subjects.base import Record, Subject
from envaudit._symbols.mangling import readable

PIECE = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")
MAX_ITEMS = 3
LONGEST_SYMBOL = 300
SIZE_FIELDS = ("size", "wasted")
Use = Literal["message", "detail", "summary", "command"]


class Template:
    def __init__(self, node: Node, subject: Subject, use: Use) -> None:
        self.text = node.text().strip()
        self._use = use
        self.fields: list[str] = []
        if not self.text:
            node.fail("expected text, but the value is empty")
        for piece in PIECE.finditer(self.text):
            if piece[0] in ("{", "}"):
                node.fail(f"unmatched {piece[0]!r}; write it twice to print it")
            if piece[1] in subject.internal_fields:
                node.fail(not_public(piece[1]))
            if piece[1] is not None:
                field = subject.fields.get(piece[1])
                if field is None or field.kind == "packages":
                    node.fail(
                        unknown("placeholder", piece[1], [n for n, f in subject.fields.items() if f.kind != "packages"])
                    )
                if use == "command" and _is_inside_quotes(self.text[: piece.start()]):
                    node.fail(f"{piece[0]} is inside quotes; remove them, since values in a command are quoted for you")
                self.fields.append(piece[1])

    def has_values(self, record: Record) -> bool:
        return all(record.values(name) for name in self.fields)

    def render(self, record: Record) -> str:
        return PIECE.sub(lambda piece: piece[0][0] if piece[1] is None else self._fill(record, piece[1]), self.text)

    def _fill(self, record: Record, name: str) -> str:
        values = record.values(name)
        if self._use == "command":
            words = (record.spell(value, "typed") if isinstance(value, FilePath) else str(value) for value in values)
            return " ".join(quote(word, record.is_for_windows) for word in words)
        shown = [printable(self._show(record, name, value)) for value in values[:MAX_ITEMS]]
        # Alone in a detail, long items take a line each.
        is_column = self._use == "detail" and self.text == f"{{{name}}}" and any(len(text) > 24 for text in shown)
        text = ("\n" if is_column else ", ").join(shown) or "none"
        more = len(values) - MAX_ITEMS
        return text + ("\n" if is_column else " ") + f"and {more:,} more" if more > 0 else text

    def _show(self, record: Record, name: str, value: Any) -> str:
        if isinstance(value, FilePath):
            return record.spell(value, "typed" if self._use == "summary" else "short")
        if isinstance(value, Symbol):
            text = readable(value)
            return text if len(text) <= LONGEST_SYMBOL else text[:LONGEST_SYMBOL] + "..."
        if isinstance(value, bool):
            return str(value).lower()
        return format_size(value) if name in SIZE_FIELDS else str(value)


def quote(word: str, for_windows: bool) -> str:
    """One word for the target's shell."""
    word = printable(word)
    if not for_windows:
        return shlex.quote(word)
    # Nothing quotes these for both cmd and PowerShell, and no honest name or path needs them.
    word = re.sub(r'["%$`!\u201c-\u201e]', "_", word)
    return word if re.fullmatch(r"[\w./\\:+-]+", word) else '"' + word.rstrip("\\") + '"'


def _is_inside_quotes(start: str) -> bool:
    try:
        shlex.split(start.replace("\\", "/"))
    except ValueError:
        return True
    return False
