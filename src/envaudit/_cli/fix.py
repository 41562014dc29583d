"""envaudit fix"""

import sys
from contextlib import ExitStack
from functools import partial

import click
from msgspec.structs import replace

from envaudit._audit import audit
from envaudit._cli.error_text import clues_in, read_error
from envaudit._cli.help import GroupedCommand
from envaudit._cli.options import (
    with_fail_on,
    with_format,
    with_output,
    with_policy_options,
    with_target_options,
    with_targets,
    with_verify_options,
)
from envaudit._cli.output import emit, say
from envaudit._cli.progress import progress_bar
from envaudit._config.policy import Policy, load_policy
from envaudit._explain.places import place_of
from envaudit._model.errors import EnvauditError
from envaudit._model.options import ScanOptions
from envaudit._model.report import SEVERITIES, Report, exit_status, is_failing
from envaudit._model.text import parse_size
from envaudit._planning.applying.apply import apply
from envaudit._planning.applying.jobs import jobs_of
from envaudit._planning.applying.undo import undo
from envaudit._planning.formats import FORMATS
from envaudit._planning.reported import options_for_the_error
from envaudit._planning.run import Planned, add_by_hand, planned
from envaudit._reports.text import render
from envaudit._targets.opening import default_target, targets_of
from envaudit._targets.paths import LIES_APART
from envaudit._targets.target import NOT_INSTALLED


def _size(context: click.Context, parameter: click.Parameter, text: str) -> int:
    size = parse_size(text)
    if size is None:
        raise click.BadParameter(f"expected a size such as 500MB, not {text!r}")
    return int(size)


@click.command(cls=GroupedCommand)
@with_targets
@with_target_options
@with_format(FORMATS)
@with_output("Write the plan here, not to stdout. Without --format, its suffix chooses one, as .sh does.")
@with_fail_on(
    "The mildest finding to fix: error, warning, note or never. Warnings about what the application needs "
    "are always fixed.",
    "Exit 1 also if a step, or the scan, left something unchecked.",
)
@with_policy_options
@click.option(
    "--baseline",
    type=click.Path(readable=False),
    metavar="REPORT.json",
    help="Leave alone the findings that this earlier JSON report holds.",
)
@click.option(
    "--error",
    "error_source",
    type=click.Path(readable=False, allow_dash=True),
    metavar="FILE",
    help="Plan for the error or crash in this file too, even if a scan does not foresee it. - is standard input.",
)
@click.option(
    "--max-download",
    default="2GB",
    metavar="SIZE",
    callback=_size,
    help="How much may be fetched to try other versions. [default: 2GB]",
)
@click.option(
    "--apply", "applies", is_flag=True, help="Run the steps that install and remove packages, and scan again."
)
@click.option("--undo", "undoes", is_flag=True, help="Take back the last --apply, from the copies that it kept.")
@click.option(
    "-y", "--yes", is_flag=True, help="Do not ask before --apply or --undo. Needed where there is no terminal."
)
@with_verify_options
@click.option("-v", "--verbose", is_flag=True, help="Show notes too in the scan after --apply.")
def fix(
    targets: tuple[str, ...],
    options: ScanOptions,
    format_name: str,
    output: str | None,
    fail_on: str | None,
    fail_on_unchecked: bool,
    config: str | None,
    rule_paths: tuple[str, ...],
    baseline: str | None,
    error_source: str | None,
    max_download: int,
    applies: bool,
    undoes: bool,
    yes: bool,
    verify: bool,
    verify_timeout: float,
    verbose: bool,
) -> int:
    """Print one plan that fixes the findings in TARGET. Without --apply or --undo, it changes nothing.

    It simulates each fix, with other versions from your package index if need be, and scans the result.

    Exits 0 if the plan leaves nothing at or above --fail-on, 1 if something remains, and 2 if it could not be done.

    \b
    Examples:
      envaudit fix .venv
      envaudit fix .venv --apply
      envaudit fix .venv --undo
      envaudit fix .venv --error error.txt
      envaudit fix image.tar --format dockerfile
    """
    if undoes:
        if applies or options.root or options.machines:
            raise EnvauditError("--undo cannot be given with --apply, --root or --on")
        confirm = partial(_confirm, "--undo", yes)
        undone = [undo(place_of(target), confirm, say) for target in targets or [default_target()]]
        return int(not all(undone))
    if applies:
        _refuse_what_cannot_be_changed(targets, options)
    policy = load_policy(config, rule_paths, baseline).overridden(fail_on, fail_on_unchecked)
    clues = clues_in(read_error(error_source)) if error_source is not None else None
    if clues:
        options = options_for_the_error(targets, options, policy, clues)
    timeout = verify_timeout if verify else None
    script_format = None if format_name in ("text", "json") else format_name
    with ExitStack() as until_applied:
        with progress_bar("Planning for") as progress:
            for_script = replace(options, script_format=script_format)
            result = until_applied.enter_context(planned(targets, for_script, policy, max_download, progress, clues))
        plan = result.plan
        if verify:
            report = _scan(targets, options, policy, timeout)
            add_by_hand(plan, [finding for finding in report.findings if is_failing(finding, report)])
        emit(FORMATS[format_name](plan), output)
        if not applies or not plan.steps:
            is_incomplete = bool(plan.skipped) or any(step.not_checked for step in plan.steps)
            severities = SEVERITIES[: SEVERITIES.index(policy.fail_on) + 1] if policy.fail_on in SEVERITIES else ()
            fails = any(finding.severity in severities for finding in plan.remaining.values())
            return int(fails or (policy.fail_on_unchecked and is_incomplete))
        # The scan that follows knows nothing of the error.
        may_remain = clues is not None and bool(plan.remaining or _left_to_the_user(result))
        if not _apply(result, yes):
            return 1
    report = _scan(targets, options, policy, timeout)
    if format_name == "text" and output is None:
        emit("\n" + render(report, verbose))
    else:
        click.echo(render(report, verbose), err=True, nl=False)
    if may_remain:
        say("the error that you gave may remain; run your program again to see")
    return max(exit_status(report), int(may_remain))


def _scan(targets: tuple[str, ...], options: ScanOptions, policy: Policy, timeout: float | None) -> Report:
    with progress_bar() as progress:
        return audit(targets, options, policy, timeout, progress)


def _refuse_what_cannot_be_changed(arguments: tuple[str, ...], options: ScanOptions) -> None:
    if options.root:
        raise EnvauditError(LIES_APART)
    for target in targets_of(arguments, options):
        if target.why_not_changeable:
            raise EnvauditError(target.why_not_changeable)
    if options.machines:
        raise EnvauditError(NOT_INSTALLED)


def _apply(result: Planned, yes: bool) -> bool:
    """Returns False if nothing was run."""
    jobs = jobs_of(result)
    if left := _left_to_the_user(result):
        say(f"--apply only installs and removes packages, so these steps are left to you: {', '.join(left)}")
    return bool(jobs) and apply(jobs, partial(_confirm, "--apply", yes), say)


def _left_to_the_user(result: Planned) -> list[str]:
    """The numbers of the steps that `--apply` does not run."""
    jobs = jobs_of(result)
    return [str(n) for n, step in enumerate(result.plan.steps, 1) if all(job.step is not step for job in jobs)]


def _confirm(option: str, yes: bool, question: str) -> bool:
    if yes:
        return True
    if not sys.stdin.isatty():
        raise EnvauditError(f"there is no terminal to ask on, so {option} needs --yes; nothing was changed")
    return click.confirm(question, err=True)
