"""A package's own check of the version of a native package."""

import packaging
import pytest

from tests.support.commands import run
from tests.support.elf import module
from tests.support.reports import only
from tests.support.wheels import extension, follow_plan, install

RAISE = "raise ImportError('this version is incompatible with fast-core')"
START = "import os, warnings\nfrom fast_core import __version__ as VERSION\nBOUND = '2.1'\n"
AT_THE_TOP = f"if VERSION < BOUND:\n    {RAISE}"
IN_A_FUNCTION = f"""
def fits():
    "Whether it is new enough."
    return VERSION == BOUND
def ensure():
    if not fits():
        refuse = True
        if refuse:
            {RAISE}
"""
BY_A_PATTERN = r"""
import re
def numbers(text):
    return tuple(int(part) for part in re.compile(r"[0-9]+(?:\.[0-9]+)*").match(text).group(0).split("."))
"""


def build(venv, check, init="from . import compat", requires="fast-core>=2.1", version="2.0"):
    module(venv / "fast_core/_ext.so")
    venv.install("fast-core", version, f"from . import _ext\n__version__ = '{version}'", directories=["fast_core"])
    venv.write("front/compat.py", START + check)
    venv.install("front", "1.0", init, requires=[requires])


@pytest.mark.parametrize(
    "options",
    [
        {"check": AT_THE_TOP},
        {"check": f"if VERSION >= '3':\n    {RAISE}", "requires": "fast-core>=1,<3", "version": "3.1"},
        {"check": f"import importlib.metadata\nif importlib.metadata.version('fast-core') < BOUND:\n    {RAISE}"},
        {
            "check": "import fast_core\nassert tuple(map(int, fast_core.__version__.split('.'))) > (2, 0), 'incompatible'"
        },
        {"check": BY_A_PATTERN + f"if numbers(VERSION) < numbers(BOUND):\n    {RAISE}"},
        {"check": f"import re\nif re.search(r'(\\d+)\\.(\\d+)', VERSION).groups() < ('2', '1'):\n    {RAISE}"},
        {"check": IN_A_FUNCTION + "ensure()", "requires": "fast-core~=2.1.0"},
        {"check": IN_A_FUNCTION, "init": "from .compat import ensure\nensure()", "requires": "fast-core==2.1"},
    ],
)
def test_a_check_that_refuses_the_installed_version_is_an_error(venv, options):
    build(venv, **options)
    assert "incompatible" in venv.run("import front")
    assert only(venv.scan(), "error", "version-skew").message.startswith("front 1.0 refuses to be imported with fast")


@pytest.mark.parametrize(
    "options",
    [
        {"check": AT_THE_TOP, "version": "2.1.0"},
        {"check": AT_THE_TOP, "init": ""},
        {"check": AT_THE_TOP, "init": "try:\n    from . import compat\nexcept ImportError:\n    pass"},
        {"check": IN_A_FUNCTION},
        {"check": BY_A_PATTERN + f"if numbers(VERSION) < (2,):\n    {RAISE}"},
        {"check": "if VERSION < BOUND:\n    warnings.warn('fast-core is old')"},
        {"check": f"if VERSION < '1.5':\n    {RAISE}"},
        {"check": f"if VERSION[:1] < BOUND[:1]:\n    {RAISE}"},
        {"check": f"if VERSION < BOUND and os.name == 'java':\n    {RAISE}"},
        {"check": "if '9' < BOUND:\n    raise ImportError('another package is too old')"},
        {
            "check": f"def ensure():\n    if os.name:\n        return\n    if VERSION < BOUND:\n        {RAISE}\nensure()"
        },
        {"check": IN_A_FUNCTION.replace("True\n", "True\n        refuse = os.getenv('STRICT')\n") + "ensure()"},
    ],
)
def test_a_broken_requirement_is_no_finding_where_the_import_works(venv, options):
    build(venv, **options)
    assert (venv.run("import front"), venv.scan().findings) == (None, [])


@pytest.mark.parametrize(
    ("condition", "is_refused"),
    [
        ("parse(VERSION) < parse('10')", True),
        ("parse(VERSION).minor < 1", True),
        ("parse(VERSION) != parse('2.0.0')", False),
    ],
)
def test_a_check_may_compare_with_packaging(venv, condition, is_refused):
    (venv / "packaging").symlink_to(packaging.__path__[0])
    build(venv, f"from packaging.version import parse\nif {condition}:\n    {RAISE}")
    assert bool(venv.run("import front")) == bool(venv.scan().findings) == is_refused


def test_a_pattern_that_could_take_for_ever_is_not_run(venv):
    build(venv, f"import re\nif not re.match('(((.*)*)*)*x', VERSION * 2 + '0' * 14):\n    {RAISE}")
    assert venv.scan().findings == []


def test_an_extra_may_be_all_that_bounds_the_native_half(venv):
    module(venv / "frontlib/_ext.so")
    venv.install("frontlib", "2.0", "from . import _ext\n__version__ = '2.0'")
    check = f"import frontlib\nif frontlib.__version__ > '1.0':\n    {RAISE}"
    venv.install("front", "1.0", check, requires=['frontlib==1.0; extra == "cpu"'])
    assert venv.run("import front")
    assert only(venv.scan(), "error", "version-skew").provider.name == "frontlib"


def test_the_finding_explains_the_error_and_is_fixed(index, venv):
    for version in ("2.0", "2.1"):
        index.publish("fast-core", version, extension(), f"from . import _ext\n__version__ = '{version}'")
    index.publish("front", "1.0", init=START + AT_THE_TOP, requires=["fast-core>=2.1"])
    install(venv, "front", "fast-core==2.0")
    assert "refuses to be imported" in run("explain", venv.path, venv.run("import front")).out
    follow_plan(venv.path)
    assert venv.run("import front") is None
