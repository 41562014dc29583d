"""Real Cython modules beside another build of their provider, with the real import as the check."""

import shutil
import sys

import pytest

import envaudit
from tests.support.commands import run
from tests.support.cython import cython_module
from tests.support.elf import library, module
from tests.support.environments import SUFFIX, Site
from tests.support.reports import detail, only, verdicts

# Enough strings that a new Cython compresses them.
PADDING = "".join(
    f"\nlong_and_repetitive_name_{number} = 'a long and repetitive text {number}'" for number in range(40)
)
USER = """
from shapes.core cimport Shape, area, scale
def run(Shape shape): return area(1) + scale(2)
"""


def provider(fields="a, b", area="int"):
    header = f"cdef class Shape:\n    cdef double {fields}\ncdef double scale(double by)\n"
    code = "cdef class Shape: pass\ncdef double scale(double by): return by\n"
    if area:
        header += f"cdef double area({area} side)\n"
        code += f"cdef double area({area} side): return side\n"
    return {"shapes/core.pxd": header, "shapes/core.pyx": code + PADDING}


@pytest.fixture(scope="module", params=[None, "0.29.37"], ids=["newest Cython", "Cython 0.29"])
def built(request, tmp_path_factory):
    """A user, the provider that it was built against, and two others."""
    directory, release = tmp_path_factory.mktemp("cython"), request.param
    if release and sys.version_info >= (3, 13):
        pytest.skip("what Cython 0.29 writes does not compile for this Python")
    variants = {"same": provider(), "smaller": provider(fields="a", area=None), "retyped": provider("a, b, c", "long")}
    modules = {name: cython_module(directory / name, "shapes/core", files, release) for name, files in variants.items()}
    return {**modules, "user": cython_module(directory / "same", "plot/draw", {"plot/draw.pyx": USER}, release)}


def install(venv, built, variant):
    for package, path in (("shapes", built.get(variant)), ("plot", built["user"])):
        venv.write(f"{package}/__init__.py")
        shutil.copy(path, venv / package) if path else module(venv / f"shapes/other{SUFFIX}")
    venv.install("shapes", "2.0")
    venv.install("plot", init="from . import draw", requires=["shapes"])
    return venv.run("import plot")


def test_the_provider_that_it_was_built_against_is_fine(venv, built):
    assert install(venv, built, "same") is None
    report = venv.scan()
    assert (report.findings, report.targets[0].unchecked) == ([], [])


def test_a_smaller_type_and_a_function_that_is_gone(venv, built):
    error = install(venv, built, "smaller")
    assert "Expected 32 from C header, got 24 from PyObject" in error
    found = only(venv.scan(verify=True), "error", "version-skew")
    assert (found.missing, found.verified) == (["shapes.core.Shape", "shapes.core.area"], "confirmed")
    assert detail(found, "expects") == "shapes.core.Shape to have 32 bytes"
    assert detail(found, "found") == f"24 bytes, in shapes/core{SUFFIX}"
    assert run("explain", "--format", "json", stdin=error).json["errors"][0]["findings"] == [found.fingerprint]


def test_another_signature_is_refused_and_a_larger_type_is_not(venv, built):
    error = install(venv, built, "retyped")
    assert "area has wrong signature (expected double (int), got double (long))" in error
    found = only(venv.scan(), "error", "version-skew")
    assert (found.missing, detail(found, "expects")) == (["shapes.core.area"], "shapes.core.area to be double (int)")
    (explained,) = run("explain", "--format", "json", stdin=error).json["errors"]  # and not the warning about the type
    assert explained["findings"] == [found.fingerprint]


def test_a_module_that_the_provider_no_longer_has(venv, built):
    assert "No module named 'shapes.core'" in install(venv, built, None)
    assert only(venv.scan(), "error", "version-skew").missing == ["shapes.core"]


SIP_USER = """
void *PyCapsule_Import(const char *, int);
static void *definition[4];
int start(void) {
    int (**api)(void *, unsigned, unsigned, void *) = PyCapsule_Import("Toolkit.sip._C_API", 0);
    return api[0](definition, 12, 15, 0);
}
"""


def toolkit(site, sip_version, requires="Toolkit-sip", **options):
    module(site / "Toolkit/sip.abi3.so", **options)
    site.install("Toolkit-sip", sip_version, directories=["Toolkit/sip.abi3.so"])
    names = [f"Toolkit/{name}.abi3.so" for name in ("Core", "Gui")]
    for name in names:
        library(site / name, defines=[f"PyInit_{name[8:-8]}"], source=SIP_USER, **options)
    site.install("Toolkit", "5.15", directories=names, requires=[requires])


@pytest.mark.parametrize(
    ("version", "fits"), [("12.15.0", True), ("12.17.1", True), ("12.13.0", False), ("13.16", False)]
)
def test_sip_serves_its_own_major_version_up_to_its_minor(venv, version, fits):
    toolkit(venv, version)
    report = venv.scan()
    assert verdicts(report) == ([] if fits else [("error", "version-skew")])
    for found in report.findings:
        assert (len(found.files), detail(found, "expects")) == (2, "sip's API v12.15")


@pytest.mark.parametrize(("requires", "expected"), [("Toolkit-sip>=12.15", ["warning"]), ("Toolkit-sip>=12", [])])
def test_where_the_code_cannot_be_read_a_broken_requirement_is_an_unproven_warning(tmp_path, requires, expected):
    site = Site(tmp_path / "site", tag="cp311-abi3-linux_ppc64le")
    toolkit(site, "12.13.0", requires, arch="powerpc64le")
    report = envaudit.scan(site.path)
    assert [found.severity for found in report.findings if detail(found, "unproven")] == expected
    assert "the C API of Toolkit-sip in 1 module, whose constants cannot be read" in report.targets[0].unchecked


@pytest.mark.parametrize(("text", "expected"), [("threads._C_API", [("warning", "version-skew")]), ("threads", [])])
def test_a_broken_requirement_counts_only_for_a_package_whose_c_api_is_used(venv, text, expected):
    module(venv / f"threads/_core{SUFFIX}")
    venv.install("threads", "2.0", "")
    module(venv / f"pkg/_ext{SUFFIX}", calls=["PyCapsule_Import"], text=[text])
    venv.install("pkg", init="", requires=["threads<2"])
    assert verdicts(venv.scan()) == expected


GRAMMAR = """
void *PyCapsule_New(const void *, const char *, void *);
static const struct { unsigned version; const char *name; } grammar = {%d, "toy"};
__attribute__((noinline, visibility("%s"))) const void *tree_sitter_toy(void) {
    const void *address = &grammar;
    __asm__ volatile("" : "+r"(address));  /* as if it were compiled apart from its caller */
    return address;
}
void *language(void) { return PyCapsule_New(tree_sitter_toy(), "tree_sitter.Language", 0); }
"""
PARSER = """
void PyErr_Format(void *, const char *, ...);
int check(unsigned version) {
    if (version >= 13 && version <= 14) return 0;
    PyErr_Format(0, "Incompatible Language version %u. Must be between %u and %u", version, 13, 14);
    return -1;
}
"""


def grammar_and_parser(site, version, visibility, **options):
    for name, source in (("tree_sitter", PARSER), ("toy", GRAMMAR % (version, visibility))):
        library(site / f"{name}/_binding.abi3.so", defines=["PyInit__binding"], source=source, **options)
        site.install(name, init="from . import _binding")


@pytest.mark.parametrize("arch", ["x86_64", "aarch64"])
@pytest.mark.parametrize("visibility", ["default", "hidden"])
@pytest.mark.parametrize(("version", "fits"), [(12, False), (14, True), (15, False)])
def test_a_grammar_must_have_an_abi_that_the_parser_accepts(tmp_path, arch, visibility, version, fits):
    site = Site(tmp_path / "site", tag=f"cp311-abi3-linux_{arch}")
    grammar_and_parser(site, version, visibility, arch=arch)
    report = envaudit.scan(site.path)
    assert verdicts(report) == ([] if fits else [("error", "version-skew")])
    assert not any("C API" in line for line in report.targets[0].unchecked)


@pytest.mark.parametrize(("version", "is_upgrade"), [(15, True), (12, False)])
def test_a_grammar_of_a_later_abi_calls_for_a_newer_parser(venv, version, is_upgrade):
    grammar_and_parser(venv, version, "hidden")
    (found,) = venv.scan().findings
    assert (found.remediations[0].summary == "install a newer version of tree-sitter") == is_upgrade


def test_the_parsers_error_leads_to_the_grammar(venv):
    grammar_and_parser(venv, 15, "hidden")
    text = "ValueError: Incompatible Language version 15. Must be between 13 and 14"
    (found,) = run("explain", venv.path, "--format", "json", stdin=text).json["findings"]
    assert (found["rule"], found["package"]["name"]) == ("version-skew", "toy")
