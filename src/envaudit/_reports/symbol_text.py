"""The text of `symbol`."""

from collections.abc import Iterator

from click import style

from envaudit._model.text import plural, printable
from envaudit._queries.symbol import Holder, SymbolSearch, SymbolUse
from envaudit._reports.text import LABEL_WIDTH, MAX_ITEMS, labelled, shortened

MAX_SYMBOLS = 50


def symbol_text(search: SymbolSearch) -> str:
    blocks = ["\n".join(_use_lines(use)) for use in search.symbols[:MAX_SYMBOLS]]
    if len(search.symbols) > MAX_SYMBOLS:
        blocks.append(f"and {plural(len(search.symbols) - MAX_SYMBOLS, 'more symbol')} (--format json has them)")
    blocks = blocks or [f"Nothing in {printable(search.target)} exports, hides or imports it."]
    return "\n\n".join([*blocks, *("\n".join(_use_lines(use)) for use in search.near_misses[:MAX_ITEMS])]) + "\n"


def _use_lines(use: SymbolUse) -> Iterator[str]:
    near = style(f"near miss ({use.difference}): ", fg="yellow") if use.difference else ""
    yield near + style(printable(use.demangled), bold=True)
    rows = {
        "raw": [use.name] if use.name != use.demangled else [],
        "exports": list(map(_holder_text, use.exported_by)) or ["nothing"],
        "hides": list(map(_holder_text, use.hidden_in)),
        "imports": list(map(_holder_text, use.imported_by)),
    }
    for label, items in rows.items():
        if items:
            yield from labelled(label, "\n".join(map(printable, shortened(items))), LABEL_WIDTH + 1, "blue")


def _holder_text(holder: Holder) -> str:
    return f"{holder.short_path} ({holder.package})" if holder.package else holder.short_path
