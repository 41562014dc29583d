"""Reads the fingerprints of an earlier JSON report."""

import json
from pathlib import Path

import msgspec

from envaudit._model.errors import EnvauditError


class Known(msgspec.Struct):
    fingerprint: str


class Baseline(msgspec.Struct):
    findings: list[Known]


def read_baseline(path: str) -> frozenset[str]:
    try:
        # Given bytes, this also reads the UTF-16 that PowerShell's `>` writes.
        baseline = msgspec.convert(json.loads(Path(path).read_bytes()), Baseline)
    except OSError as error:
        raise EnvauditError(f"{path}: {error.strerror}") from None
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise EnvauditError(f"{path}: a baseline must be a report made with --format json ({error})") from None
    return frozenset(known.fingerprint for known in baseline.findings)
