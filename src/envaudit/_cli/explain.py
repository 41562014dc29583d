"""envaudit explain"""

import os
from collections.abc import Sequence
from contextlib import suppress

import click
from msgspec.structs import replace

from envaudit._cli.error_text import clues_in, text_and_targets
from envaudit._cli.help import GroupedCommand
from envaudit._cli.options import with_policy_options, with_target_options, with_text_or_json
from envaudit._cli.output import emit
from envaudit._cli.progress import progress_bar
from envaudit._config.policy import load_policy
from envaudit._explain.explanation import Explainer
from envaudit._explain.places import as_on_disk, environment_of, exists_here, is_native, is_outside, place_of
from envaudit._explain.scan_options import with_what_the_text_shows
from envaudit._explain.symptoms import NO_ERROR, Clues
from envaudit._model.errors import EnvauditError
from envaudit._model.options import ScanOptions
from envaudit._pipeline import scanned
from envaudit._reports.explanation_text import explanation_text
from envaudit._reports.json import as_json
from envaudit._targets.opening import default_target

MAX_NAMED = 8


@click.command(cls=GroupedCommand)
@click.argument("arguments", nargs=-1, type=click.Path(readable=False), metavar="[TARGET]... [TEXT]")
@with_target_options
@with_policy_options
@with_text_or_json
def explain(
    arguments: tuple[str, ...], options: ScanOptions, config: str | None, rule_paths: tuple[str, ...], format_name: str
) -> int:
    """Find the cause of an error or a crash.

    It reads a Python traceback, a Java stack trace, a loader's or a linker's message, or a crash report: from
    standard input, an argument, or a file such as app.log or error.txt. The default target is the environment that
    the text names, or else the active one.

    Exits 0 if it names a cause, 1 if it finds none, and 2 if the text holds no load error or crash.

    \b
    Examples:
      envaudit explain .venv < error.txt
      python -c 'import torchaudio' 2>&1 | envaudit explain
      envaudit explain .venv 'Illegal instruction (core dumped)'
    """
    policy = load_policy(config, rule_paths).with_all_rules_on()
    for argument in arguments:
        if argument in policy.rule_set.ids and not os.path.lexists(argument):
            raise EnvauditError(f"{argument} is a rule; to see it, run `envaudit rules show {argument}`")
    text, targets = text_and_targets(arguments)
    clues = clues_in(text)
    explainer, options = (
        Explainer(clues),
        with_what_the_text_shows(replace(options, cpu=options.cpu or policy.cpu), clues),
    )
    is_given = options.root is not None or options.class_path is not None
    chosen, options = (targets, options) if is_given else _with_named(clues, targets, options)
    if chosen or is_given:
        try:
            with (
                progress_bar() as progress,
                scanned(chosen, options, policy, progress) as results,
            ):
                for result in results:
                    causes = {one.finding.fingerprint: one.cause for one in result.at_least("note")}
                    explainer.look_at(result.context, [(one, causes[one.fingerprint]) for one in result.findings])
        except EnvauditError:
            if targets or is_given:  # a target that we only guessed at is not the user's mistake
                raise
    explanation = explainer.conclude()
    if not explanation.errors:
        raise EnvauditError(NO_ERROR)
    emit(as_json(explanation) if format_name == "json" else explanation_text(explanation))
    return int(not any(error.cause for error in explanation.errors))


def _with_named(clues: Clues, targets: Sequence[str], options: ScanOptions) -> tuple[list[str], ScanOptions]:
    """Adds the environments and the user's own binaries that the text names, if they are on this machine."""
    paths = dict.fromkeys(path for symptom in [*clues.symptoms, *clues.variants] for path in symptom.requesters)
    paths |= dict.fromkeys(filter(None, [clues.stack.native_file]))
    files = [path for path in map(as_on_disk, paths) if exists_here(path) and is_native(path)][:MAX_NAMED]
    # Only the quoted name of a source file shows where a path with spaces starts.
    sources = [path for path in reversed(clues.python_files) if "-packages" in path]
    in_packages = map(as_on_disk, [*clues.frames[:MAX_NAMED], *sources[:MAX_NAMED]])
    homes = (environment_of(path) for path in [*files, *in_packages] if exists_here(path))
    chosen = list(targets or dict.fromkeys(filter(None, homes)))
    with suppress(EnvauditError):
        chosen = chosen or [default_target()]
    if not chosen:
        return files or list(options.with_paths), replace(options, with_paths=options.with_paths if files else ())
    # A path in the error of an image or a jar is not a path on this machine.
    is_local = all(os.path.isdir(place_of(target)) for target in chosen)
    own = [path for path in files if is_local and is_outside(path, [*chosen, *options.with_paths])]
    return chosen, replace(options, with_paths=[*options.with_paths, *own])
