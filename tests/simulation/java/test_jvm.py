"""Which process a JNI library is loaded into."""

import pytest

import envaudit
from tests.support.elf import INTERPRETER, OTHER_ARCH, library, program
from tests.support.java import jar, native
from tests.support.reports import verdicts
from tests.support.tools import needs_glibc

pytestmark = needs_glibc


@pytest.mark.parametrize(
    ("launcher", "jvm", "is_used"),
    [
        ({}, {}, True),
        (None, {}, False),
        ({"links": ["libabsent.so"]}, {}, False),
        ({}, {"links": ["libabsent.so"]}, False),
        ({}, {"arch": OTHER_ARCH}, False),
    ],
)
def test_the_machines_jvm_supplies_symbols_only_if_it_can_run(tmp_path, launcher, jvm, is_used):
    library(tmp_path / INTERPRETER[1:])
    library(tmp_path / "usr/lib/jvm/a/lib/server/libjvm.so", defines=["from_the_jvm"], **jvm)
    if launcher is not None:
        program(tmp_path / "usr/lib/jvm/a/bin/java", **launcher)
    jar(tmp_path / "app/x.jar", {"libx.so": native(defines=["JNI_OnLoad"], uses=["from_the_jvm"])})
    assert (verdicts(envaudit.scan("/app", root=tmp_path)) == []) == is_used
