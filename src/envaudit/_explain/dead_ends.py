"""What to say of an error whose cause was not found: what was being loaded, what was checked, and what to run."""

from collections.abc import Sequence

from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.messages import ILLEGAL_INSTRUCTION
from envaudit._explain.loading import Loading
from envaudit._explain.suspects import Suspect
from envaudit._explain.symptoms import Clues, Symptom
from envaudit._fixes.shell_choice import shell_for
from envaudit._model.environment import NativeFile
from envaudit._model.report import Detail
from envaudit._model.text import plural, printable

MAX_LISTED = 3
ASK_FOR_A_TRACEBACK = "run it again with PYTHONFAULTHANDLER=1, and give explain the traceback that this prints"
ASK_FOR_THE_REPORT = "give explain the JVM's whole report, hs_err_pid*.log, which lists what the processor has"
ASK_THE_JVM = "run it again with java -Xcheck:jni, which reports a library's misuse of the JVM before it crashes"


def what_was_checked(
    context: AuditContext, loading: Loading, symptom: Symptom, rivals: Sequence[Suspect]
) -> list[Detail]:
    environment, files = context.environment, loading.likely_files
    if not environment.files:
        return []
    details = []
    if files:
        paths = [environment.short_path(file.path) for file in files]
        more = [f"and {len(paths) - MAX_LISTED} more"] if len(paths) > MAX_LISTED else []
        listed = "\n".join(map(printable, [*paths[:MAX_LISTED], *more]))
        details.append(Detail("loading" if loading.files else "likely in", listed))
    scope = _scope(context, files) if files else f"the {plural(len(environment.files), 'native file')} of the target"
    if symptom.kind is ILLEGAL_INSTRUCTION and context.machine.platform.arch != "x86_64":
        aspects = f"loading, but not the instructions of {context.machine.platform.arch}"
    elif symptom.kind is ILLEGAL_INSTRUCTION:
        aspects = "extensions of x86-64 that are used without asking the processor"
    else:
        aspects = "needs, symbols, C APIs, the kind of Python, and copies that collide"
    details.append(Detail("checked", f"{scope}: {aspects}"))
    details += [Detail("may be", rival.finding.message) for rival in rivals[:MAX_LISTED]]
    return details


def next_step(context: AuditContext | None, loading: Loading | None, symptom: Symptom, clues: Clues) -> str | None:
    """One command, with the real names filled in where they are known."""
    step, stack = symptom.kind.next_step, clues.stack
    if symptom.is_crash and clues.is_from_jvm:
        return ASK_FOR_THE_REPORT if symptom.kind is ILLEGAL_INSTRUCTION and not clues.cpu_flags else ASK_THE_JVM
    if symptom.is_crash and not stack.frames and not stack.native_file:
        return ASK_FOR_A_TRACEBACK
    if context is None or loading is None:
        return step
    environment, shell = context.environment, shell_for(context)
    if symptom.is_crash:
        return _under_a_debugger(context, loading.files)
    if step is None:
        can_verify = context.machine.is_host and environment.source.is_on_disk
        command = shell.line(("envaudit", "scan", "--verify" if can_verify else "-v", environment.typed_target))
        return f"{command}, which " + ("loads each file for real" if can_verify else "shows the notes too")
    values = {"NAME": symptom.name}
    if context.machine.takes_host_paths:
        values["TARGET"] = environment.typed_target
        values["FILE"] = environment.typed_path(loading.files[0].path) if len(loading.files) == 1 else None
    return " ".join(shell.quote(value) if (value := values.get(word)) else word for word in step.split(" "))


def _scope(context: AuditContext, files: Sequence[NativeFile]) -> str:
    wanted = set(files)
    loads = (root_load.load for root_load in context.simulation.root_loads if root_load.file in wanted)
    linked = {binary for load in loads for binary in load.binaries} - {file.content for file in files}
    these = "this file" if len(files) == 1 else "these files"
    return f"{these} and {plural(len(linked), 'linked library', 'linked libraries')}" if linked else these


def _under_a_debugger(context: AuditContext, files: Sequence[NativeFile]) -> str:
    environment, shell = context.environment, shell_for(context)
    interpreter = environment.python.interpreter if environment.python else None
    python = environment.typed_path(interpreter) if interpreter else "python"
    module = next((file.module for file in files if file.module), None)
    is_importable = module is not None and all(map(str.isidentifier, module.split(".")))
    program = [python, "-c", f"import {module}"] if is_importable else [python, "YOUR_PROGRAM"]
    debugger = {
        "linux": ["gdb", "-batch", "-ex", "run", "-ex", "x/i $pc", "-ex", "bt", "--args"],
        "macos": ["lldb", "--batch", "-o", "run", "-k", "bt", "--"],
        "windows": ["cdb", "-g", "-c", "k; q"],
    }[context.machine.platform.os]
    return f"{shell.line((*debugger, *program))}, which shows the native stack"
