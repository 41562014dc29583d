"""The text of `explain`."""

from click import style

from envaudit._explain.explanation import Explanation, LoadError
from envaudit._model.text import plural, printable
from envaudit._reports.text import LABEL_WIDTH, labelled, render_finding

MAX_ERRORS = 5


def explanation_text(explanation: Explanation) -> str:
    blocks = list(map(render_finding, explanation.findings))
    # A traceback often repeats its error in vaguer words.
    has_better = any(error.kind != "dependency" or error.cause for error in explanation.errors)
    vague = "dependency" if has_better else None
    rest = [error for error in explanation.errors if not error.findings and error.kind != vague]
    blocks += map(_error_text, rest[:MAX_ERRORS])
    if len(rest) > MAX_ERRORS:
        blocks.append(f"and {plural(len(rest) - MAX_ERRORS, 'more error')} (--format json has them)")
    if not any(error.cause for error in explanation.errors):
        blocks.append(
            f"No cause found in {printable(', '.join(explanation.targets))}.\n"
            "If the error came from there, add your own binary with --with, and variables with --env."
            if explanation.targets
            else "No environment was audited. Name the one that gave the error, as in `envaudit explain .venv`,\n"
            "`envaudit explain app:latest` or `envaudit explain --classpath 'app.jar:lib/*'`."
        )
    return "\n\n".join(blocks) + "\n"


def _error_text(error: LoadError) -> str:
    heading = style(f"error[{error.cause}]" if error.cause else "error", fg="red", bold=True)
    files = [printable(path) for path in error.files if path != error.name]
    rows = [("names", "\n".join(files[:3])), *((one.label, one.text) for one in error.details)]
    if error.cause:
        rows += [("fix", error.fix or ""), ("or", error.next or "")]
    else:
        rows += [("unknown", error.unknown or ""), ("next", error.next or "")]
    lines = [line for label, text in rows if text for line in labelled(label, text, LABEL_WIDTH + 1, "blue")]
    return "\n".join([heading + style(f": {error.meaning}", bold=True), *lines])
