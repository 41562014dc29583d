"""A module's pybind11 takes NumPy 2's arrays for NumPy 1's, and has no check that would tell it otherwise."""

from collections.abc import Iterator

from envaudit._diagnosis.cause import Cause, impact_on
from envaudit._diagnosis.causes.python.numpy_abi_mismatch import fixes_for_a_build_for_numpy_1
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.c_apis.numpy import misreading_files
from envaudit._diagnosis.messages import CRASH
from envaudit._diagnosis.registry import checks_environment
from envaudit._diagnosis.traits import Effect
from envaudit._fixes.fix import Fix
from envaudit._model.usage import Usage

ONLY_ARRAYS_SUFFER = Usage("optional", "it loads, and only what passes arrays to it or from it can go wrong")


class Pybind11TooOld(Cause, frozen=True, kw_only=True):
    id = "pybind11-too-old"
    effect = Effect.NONE
    can_explain = (CRASH,)

    def fixes(self, context: AuditContext) -> Iterator[Fix]:
        return fixes_for_a_build_for_numpy_1(self, context, build_with="pybind11 2.12 or later")


@checks_environment
def check(context: AuditContext) -> Iterator[Pybind11TooOld]:
    numpy = context.environment.package_named("numpy")
    for file in misreading_files(context):
        usage = context.simulation.roles.usage_of(file)
        impact = impact_on(file, usage if file.module and usage.role == "unreached" else ONLY_ARRAYS_SUFFER)
        yield Pybind11TooOld(impact=impact, provider=numpy)
