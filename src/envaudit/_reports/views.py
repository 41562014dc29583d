"""The text of `explain`, `tree`, `symbol` and `list`. As in the text report, the caller strips the colour codes."""

from collections.abc import Iterator, Sequence

from click import style

from envaudit._diagnosis.mangling import readable
from envaudit._model.text import format_size, plural, printable
from envaudit._reports.text import LABEL_WIDTH, labelled, render_finding
from envaudit._views.explanation import Explanation, LoadError
from envaudit._views.inventory import Inventory
from envaudit._views.load_tree import Branch, LoadTree
from envaudit._views.symbol import Holder, SymbolSearch, SymbolUse

MOST_ERRORS = 5
MOST_SYMBOLS = 50
MOST_ITEMS = 10


def explanation_text(explanation: Explanation) -> str:
    blocks = list(map(render_finding, explanation.findings))
    # A traceback often repeats its error in vaguer words.
    has_better = any(error.kind != "dependency" or error.cause for error in explanation.errors)
    vague = "dependency" if has_better else None
    rest = [error for error in explanation.errors if not error.findings and error.kind != vague]
    blocks += map(_error_text, rest[:MOST_ERRORS])
    if len(rest) > MOST_ERRORS:
        blocks.append(f"and {plural(len(rest) - MOST_ERRORS, 'more error')} (--format json has them)")
    if not any(error.cause for error in explanation.errors):
        blocks.append(
            f"No cause found in {printable(', '.join(explanation.targets))}.\n"
            "If the error came from there, add your own binary with --with, and variables with --env."
            if explanation.targets
            else "No environment was audited. Name the one that gave the error: envaudit explain TARGET"
        )
    return "\n\n".join(blocks) + "\n"


def _error_text(error: LoadError) -> str:
    heading = style(f"error[{error.cause}]" if error.cause else "error", fg="red", bold=True)
    files = [printable(path) for path in error.files if path != error.name]
    rows = [("names", "\n".join(files[:3])), *((one.label, one.text) for one in error.details)]
    rows.append(("fix", error.fix or "") if error.cause else ("unknown", error.unknown or ""))
    lines = [line for label, text in rows if text for line in labelled(label, text, LABEL_WIDTH + 1, "blue")]
    return "\n".join([heading + style(f": {error.meaning}", bold=True), *lines])


def tree_text(tree: LoadTree) -> str:
    lines = [f"after {printable(path)}" for path in _shortened(tree.after)]
    rails: list[bool] = []  # at each depth, whether more branches follow
    for branch, has_sibling in zip(tree.libraries, _has_later_sibling(tree.libraries), strict=True):
        rails[branch.depth :] = [has_sibling]
        above = "".join("│   " if rail else "    " for rail in rails[1:-1])
        lines.append(above + ("" if not branch.depth else "├── " if has_sibling else "└── ") + _branch_text(branch))
        below = "".join("│   " if rail else "    " for rail in rails[1:])
        lines += [f"{below}  tried {printable(place.path)} [{place.rule}]" for place in branch.tried]
        lines += [below + style(f"  lacks {printable(readable(name))}", fg="red") for name in branch.lacks[:MOST_ITEMS]]
        if len(branch.lacks) > MOST_ITEMS:
            lines.append(f"{below}  and {len(branch.lacks) - MOST_ITEMS:,} more")
    return "\n".join(lines) + "\n"


def _has_later_sibling(branches: Sequence[Branch]) -> list[bool]:
    found, seen = [], set[int]()
    for branch in reversed(branches):
        found.append(branch.depth in seen)
        seen.add(branch.depth)
        seen.discard(branch.depth + 1)
    return found[::-1]


def _branch_text(branch: Branch) -> str:
    if not branch.depth:
        text = style(printable(branch.path or branch.name), bold=True)
    else:
        where = f" => {branch.path}" if branch.path else "" if branch.problem else " (taken on trust)"
        text = style(printable(branch.name), bold=not branch.repeated) + printable(where)
    text += style(f" [{branch.rule}]", fg="cyan") if branch.rule else ""
    return text + (style(f": {printable(branch.problem)}", fg="red", bold=True) if branch.problem else "")


def symbol_text(search: SymbolSearch) -> str:
    blocks = ["\n".join(_use_lines(use)) for use in search.symbols[:MOST_SYMBOLS]]
    if len(search.symbols) > MOST_SYMBOLS:
        blocks.append(f"and {plural(len(search.symbols) - MOST_SYMBOLS, 'more symbol')} (--format json has them)")
    blocks = blocks or [f"Nothing in {printable(search.target)} exports, hides or imports it."]
    return "\n\n".join([*blocks, *("\n".join(_use_lines(use)) for use in search.near_misses[:MOST_ITEMS])]) + "\n"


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
            yield from labelled(label, "\n".join(map(printable, _shortened(items))), LABEL_WIDTH + 1, "blue")


def _holder_text(holder: Holder) -> str:
    return f"{holder.short_path} ({holder.package})" if holder.package else holder.short_path


def _shortened(items: list[str]) -> list[str]:
    return items if len(items) <= MOST_ITEMS else [*items[:MOST_ITEMS], f"and {len(items) - MOST_ITEMS:,} more"]


def inventory_text(inventory: Inventory) -> str:
    lines = []
    for holding in inventory.packages:
        title = " ".join(filter(None, (holding.name, holding.version))) or "(no package)"
        lines.append(f"{style(printable(title), bold=True)}  {format_size(holding.size)}")
        for entry in holding.files:
            facts = [f"family {entry.family}" if entry.family else entry.type]
            facts += [f"soname {entry.soname}"] if entry.soname else []
            about = style(printable(", ".join(facts)), fg="cyan")
            lines.append(f"{format_size(entry.size):>12}  {printable(entry.short_path)}  {about}")
        lines.append("")
    total = plural(sum(len(holding.files) for holding in inventory.packages), "binary", "binaries")
    size = format_size(sum(holding.size for holding in inventory.packages))
    return "\n".join([*lines, f"{printable(inventory.target)}: {total}, {size}"]) + "\n"
