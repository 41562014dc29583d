"""Names the packages behind a complaint about a C API, where the scan could not compare the two sides."""

import re

from envaudit._diagnosis.causes.python.python_abi_mismatch import PythonAbiMismatch
from envaudit._diagnosis.causes.reported.reported_error import IntLengths, SuspectedBug
from envaudit._diagnosis.causes.symbols.version_skew import VersionSkew
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.int_lengths import has_int_lengths
from envaudit._explain.leads import Lead, failure_of
from envaudit._explain.loading import Loading
from envaudit._explain.symptoms import Clues, Symptom
from envaudit._model.environment import NativeFile
from envaudit._model.package import Package
from envaudit._model.report import Detail
from envaudit._model.text import printable

SIP = re.compile(r"to v(\d{1,3})\.(\d{1,3}) but the ([\w.]{1,200}) module requires A[BP]I v(\d{1,3})\.(\d{1,3})")
SIZES = re.compile(r"Expected (\d{1,9}) from C header, got (\d{1,9})")


def refused_api(context: AuditContext, loading: Loading, symptom: Symptom, clues: Clues) -> Lead | None:
    if sip := SIP.search(clues.exception):
        user = _owner_of_module(context, sip[3])
        provider = _owner_of_module(context, f"{sip[3].partition('.')[0]}.sip") or _owner_of_module(context, "sip")
        is_provider_older = (int(sip[1]), int(sip[2])) < (int(sip[4]), int(sip[5]))
    else:
        provider = next(iter(loading.providers((symptom.name or "").partition(".")[0])), None)
        user = _user_of(context, loading, provider) if provider else None
        sizes = SIZES.search(clues.exception)
        is_provider_older = sizes is not None and int(sizes[1]) > int(sizes[2])
    if user is None or provider is None or user is provider:
        return None
    older = provider if is_provider_older else user
    summary = f"{user.label} was built for another version of {provider.name}, not {provider.version}"
    fix = f"install a newer version of {older.name}, or build {user.name} from source against {provider.label}"
    return Lead([], VersionSkew.id, printable(fix), summary, SuspectedBug(impact=failure_of(context, older)))


def with_int_lengths(context: AuditContext, loading: Loading) -> Lead | None:
    users: dict[Package, NativeFile] = {}
    for file, binary in context.libraries:
        if file.module and file.owner and loading.may_be_in_use(file.owner) and has_int_lengths(binary):
            users.setdefault(file.owner, file)
    candidates = [package for package in loading.in_frames[:1] if package in users] or list(users)
    if len(candidates) != 1:
        return None
    package, path = candidates[0], users[candidates[0]].path
    summary = f"{package.label} was compiled without PY_SSIZE_T_CLEAN, which Python 3.10 to 3.12 demand"
    details = [Detail("in", printable(context.environment.short_path(path))), *loading.doubt_about(package)]
    fix = printable(f"install a newer version of {package.name}, or use another Python")
    reported = IntLengths(impact=failure_of(context, package, path), is_assumed=not loading.is_in_use(package))
    return Lead(details, PythonAbiMismatch.id, fix, summary, reported)


def _owner_of_module(context: AuditContext, module: str) -> Package | None:
    return next((file.owner for file in context.environment.extension_modules.get(module, ())), None)


def _user_of(context: AuditContext, loading: Loading, provider: Package) -> Package | None:
    """The package that was being imported or, since a warning has no stack, the only native one that requires it."""
    if loading.files:
        return loading.files[0].owner
    native = filter(context.environment.files_of, context.packages.dependents(provider))
    users = [package for package in native if loading.may_be_in_use(package)]
    return users[0] if len(users) == 1 else None
