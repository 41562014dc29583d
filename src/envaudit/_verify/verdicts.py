"""Sets what really happened beside what the model said."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.traits import Effect
from envaudit._explain.catalogue import effect_of
from envaudit._explain.relevance import explaining
from envaudit._explain.symptoms import Clues, read_clues
from envaudit._model.environment import NativeFile
from envaudit._model.errors import EnvauditError
from envaudit._model.load import MissingSymbols
from envaudit._model.report import Detail, Finding
from envaudit._model.text import plural, printable
from envaudit._model.usage import ROLES
from envaudit._rules.findings import apply_rule
from envaudit._rules.language.rule import Rule
from envaudit._rules.subjects.attempt import LOAD_ATTEMPT, UnexplainedFailure
from envaudit._rules.subjects.base import Record
from envaudit._verify.attempts import attempt
from envaudit._verify.children import Children, Result
from envaudit._verify.jobs import Job, Planner, needs_jvm, target_python

MAX_WITNESSES = 3  # for one finding
LONGEST_MESSAGE = 400


class Verification(Struct, frozen=True):
    findings: list[Finding]
    tried: int
    unchecked: list[str]


def verify(context: AuditContext, findings: Sequence[Finding], rules: Sequence[Rule], seconds: float) -> Verification:
    """The findings with their verdicts, and new ones for what they do not explain."""
    system, label = context.system, context.environment.label
    if not system.is_host:
        why = "is not installed on this machine" if system.has_system_files else f"is for {system.platform.name}"
        raise EnvauditError(f"--verify cannot load {label}: it {why}; run envaudit where the code runs")
    children = Children(system.variables, seconds)
    python = target_python(context)
    if python and (start := children.run(python, [])[0]).outcome != "loaded":
        marked = [_marked(one, start) if effect_of(one.rule) is Effect.NO_INTERPRETER else one for one in findings]
        return Verification(marked, 0, [f"nothing was verified, since Python does not start: {_brief(start)}"])

    witnesses = [_witnesses(context, finding) for finding in findings]
    alone = dict.fromkeys(file for files in witnesses for file in files)
    results, reasons = _load_all(context, children, alone, partial(_is_unexplained, findings=findings))
    marked = [
        _with_verdict(one, {file: results.get(file) for file in its})
        for one, its in zip(findings, witnesses, strict=True)
    ]
    foreseen = {root_load.file for root_load in context.simulation.root_loads if root_load.failures}.union(alone)
    unforeseen = {
        file: result for file, result in results.items() if file not in foreseen or result.outcome != "failed"
    }
    reasons += [f"it stopped on {_brief(result)}" for result in results.values() if _is_inconclusive(result)]
    unchecked = [f"{plural(number, 'file')} not verified: {reason}" for reason, number in Counter(reasons).items()]
    records = [
        Record(LOAD_ATTEMPT, unexplained, context)
        for unexplained in _unexplained_failures(context, unforeseen, findings)
    ]
    marked += [new for rule in rules if rule.subject is LOAD_ATTEMPT for new in apply_rule(rule, records)]
    return Verification(marked, len(results), unchecked)


def _load_all(
    context: AuditContext, children: Children, alone: Collection[NativeFile], is_unexplained: Callable[[Result], bool]
) -> tuple[dict[NativeFile, Result], list[str]]:
    """The results, and a reason for each file that has none."""
    roots = (root_load.file for root_load in context.simulation.root_loads)
    files = dict.fromkeys([*(file for file in roots if file.module or file.user_supplied or needs_jvm(file)), *alone])
    with tempfile.TemporaryDirectory(prefix="envaudit-", ignore_cleanup_errors=True) as scratch:
        planner = Planner(context, Path(scratch))
        plans = list(map(planner.plan, files))
        jobs = [plan for plan in plans if isinstance(plan, Job)]
        results = attempt(children, jobs, alone, is_unexplained)
        failed = {file for file, result in results.items() if result.outcome == "failed" and is_unexplained(result)}
        again = (planner.with_preloads(job) for job in jobs if job.file in failed)
        results |= attempt(children, list(filter(None, again)), alone, is_unexplained)
    # The folder's name differs from run to run, and a report must not.
    results = {file: replace(one, message=one.message.replace(scratch, "(copy)")) for file, one in results.items()}
    reasons = [plan for plan in plans if isinstance(plan, str)]
    return results, reasons + ["too many others of their package crashed or hung"] * (len(jobs) - len(results))


def _witnesses(context: AuditContext, finding: Finding) -> list[NativeFile]:
    """The files that must fail to load if the finding is right."""
    # A note is mostly about a plugin, and loading one without its host says nothing.
    if not effect_of(finding.rule).always_fails or finding.severity == "note":
        return []
    spell, failing = context.environment.relative_path, set(finding.files)
    roots = [
        root_load
        for root_load in context.simulation.root_loads
        for failure in root_load.failures
        if spell(failure.mapped.binary.path) in failing and not (isinstance(failure, MissingSymbols) and failure.lazy)
    ]
    roots.sort(key=lambda root_load: root_load.role != "required")
    # A cause that a check found has no failed load behind it, so its own files are the witnesses.
    is_by_file = not effect_of(finding.rule).names_what_is_missing and not roots
    others = context.environment.files if is_by_file else context.simulation.unloadable
    files = [*(root_load.file for root_load in roots), *(file for file in others if spell(file.path) in failing)]
    return list(dict.fromkeys(files))[:MAX_WITNESSES]


def _with_verdict(finding: Finding, results: Mapping[NativeFile, Result | None]) -> Finding:
    for file, result in results.items():
        if result and _explains([finding], result, file.path):
            return _marked(finding, result)
    if results and all(result and result.outcome == "loaded" for result in results.values()):
        detail = Detail("verify", "contradicted: it loads on this machine")
        return replace(finding, verified="contradicted", details=[*finding.details, detail])
    return finding


def _marked(finding: Finding, result: Result) -> Finding:
    detail = Detail("verify", f"confirmed: {_brief(result)}")
    return replace(finding, verified="confirmed", details=[*finding.details, detail])


@cache
def _clues(message: str) -> Clues:
    return read_clues(message)


def _explains(findings: Sequence[Finding], result: Result, *paths: str) -> bool:
    """A loader's message may not name the file that was being loaded, but here we know it."""
    clues = replace(_clues(result.message), frames=list(paths))
    return any(explaining(symptom, clues, findings) for symptom in clues.symptoms)


def _is_inconclusive(result: Result) -> bool:
    """Python code failed, as it does for want of an optional package, before the loader could have its say."""
    return result.outcome == "failed" and all(one.kind.id == "module" for one in _clues(result.message).symptoms)


def _is_unexplained(result: Result, findings: Sequence[Finding]) -> bool:
    return result.outcome != "loaded" and not _is_inconclusive(result) and not _explains(findings, result)


def _unexplained_failures(
    context: AuditContext, results: dict[NativeFile, Result], findings: Sequence[Finding]
) -> Iterator[UnexplainedFailure]:
    groups = defaultdict(list)
    for file, result in results.items():
        if _is_unexplained(result, findings):
            groups[file.owner, result.outcome, _brief(result)].append(file)
    for (_, outcome, message), files in groups.items():
        gravest = min(map(context.simulation.roles.usage_of, files), key=lambda usage: ROLES.index(usage.role))
        yield UnexplainedFailure(tuple(files), outcome, message, gravest)


def _brief(result: Result) -> str:
    """The line with the loader's own words, if there is one."""
    lines = [line.strip() for line in result.message.splitlines() if line.strip()] or [""]
    if result.outcome == "crashed":
        return printable(": ".join(dict.fromkeys((lines[0], lines[-1])))[:LONGEST_MESSAGE])
    return printable(next((line for line in lines if _clues(line).symptoms), lines[0])[:LONGEST_MESSAGE])
