from tests.support.elf import library, module
from tests.support.reports import detail, finding


def test_copies_are_grouped_through_their_hashed_names(venv):
    for name, file in (("one", "libgfortran-040039e1.so.5.0.0"), ("two", "libgfortran-040039e1-0352e75f.so.4.0.0")):
        library(venv / f"{name}.libs/{file}")
        venv.install(name, init="")
    found = finding(venv.scan(), "duplicate-library")
    assert (found.severity, found.message) == ("note", "2 copies of gfortran, in one, two")
    assert "versions" not in [line.label for line in found.details]  # a soname's number is no version
    assert "would save" in detail(found, "size")


def test_links_to_one_file_are_no_copies(conda):
    conda.add("openblas", "0.3", [library(conda.path / "lib/libopenblas.so.0")])
    (conda.path / "lib/libopenblas.so").symlink_to("libopenblas.so.0")
    conda.add("blas", "3.9", [conda.path / "lib/libopenblas.so"])
    assert conda.scan().findings == []


def test_modules_of_one_name_are_no_copies(venv):
    for name in ("one", "two"):
        module(venv / f"{name}/_ext.so")
        venv.install(name, init="")
    assert venv.scan().findings == []


def test_the_plugins_of_qt_5_and_qt_6_are_no_copies_of_each_other(venv):
    for name, generation in (("five", 5), ("six", 6)):
        library(venv / f"{name}/libqgif.so", links=[f"libQt{generation}Gui.so.{generation}"])
        venv.install(name, init="")
    assert "duplicate-library" not in [found.rule for found in venv.scan().findings]


def test_in_a_conda_prefix_the_advice_is_not_to_use_conda_forge(conda):
    for name in ("one", "two"):
        library(conda / f"{name}.libs/libz-{'0' * 7}{len(name) + (name == 'two')}.so")
        conda.install(name, init="")
    (note,) = [found for found in conda.scan().findings if found.rule == "duplicate-library"]
    assert ["came from PyPI" in fix.summary for fix in note.remediations] == [True]
