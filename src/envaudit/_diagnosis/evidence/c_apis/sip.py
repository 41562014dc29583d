"""Compares the version of sip's API that PyQt's modules were generated for with that of the installed sip module."""

from collections.abc import Iterator, Sequence

from envaudit._c_apis.versions import sip_api_version
from envaudit._diagnosis.evidence.c_apis.results import ApiMismatch, ApiResult, UnreadApi
from envaudit._formats.code.calls import Code
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile
from envaudit._model.text import major_and_minor

FIRST_NUMBERED_BY_API = 12  # from this release on, a sip package's version is that of the API which it implements


def compare_sip(users: Sequence[tuple[NativeFile, Binary]], sip: NativeFile) -> Iterator[ApiResult]:
    """The users are the modules of one package, the smallest first."""
    capsule = f"{sip.module}._C_API"
    using = ((file, binary) for file, binary in users if any(binary.strings([capsule])))
    file, binary = next(using, (None, None))
    if file is None or binary is None or sip.owner is None:
        return
    # One run of sip generates all the modules of a package, so the first speaks for the others.
    wanted, implemented = sip_api_version(Code(binary), capsule), _implemented(sip.owner.version)
    if wanted is None or implemented is None:
        yield UnreadApi(file, sip.owner, sip)
    elif wanted[0] != implemented[0] or wanted[1] > implemented[1]:
        expected, found = ("API v{}.{}".format(*version) for version in (wanted, implemented))
        for failing in [file, *(other for other, _ in using)]:
            yield ApiMismatch(failing, sip.owner, sip, capsule, f"sip's {expected}", found, wanted > implemented)


def _implemented(version: str | None) -> tuple[int, int] | None:
    release = major_and_minor(version)
    return release if release and release[0] >= FIRST_NUMBERED_BY_API else None
