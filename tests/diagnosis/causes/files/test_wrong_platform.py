import pytest

from envaudit._model.platform import tagged_platforms
from sample_envs.toolchain import HOST_ARCH
from tests.support.elf import OTHER_ARCH, library, module
from tests.support.environments import SUFFIX
from tests.support.reports import only, verdicts


@pytest.mark.parametrize(
    ("options", "built_for"),
    [({"arch": OTHER_ARCH}, f"linux-{OTHER_ARCH}"), ({"links": ["libc.musl-x86_64.so.1"]}, f"linux-{HOST_ARCH}-musl")],
)
def test_a_wheel_with_no_module_that_fits_is_an_error(venv, options, built_for):
    module(venv / "pkg/_one.abi3.so", **options)
    module(venv / "pkg/_two.abi3.so", **options)
    venv.install("pkg", init="")
    assert f"built for {built_for}," in only(venv.scan(), "error", "wrong-platform").message


def test_a_foreign_library_is_the_cause_although_the_loader_says_it_is_absent(venv):
    library(venv / "pkg/libcore.so", arch=OTHER_ARCH)
    module(venv / f"pkg/_ext{SUFFIX}", links=["libcore.so"], runpath="$ORIGIN")
    venv.install("pkg", init="from . import _ext")
    assert "cannot open shared object file" in venv.run("import pkg")
    assert only(venv.scan(), "error", "wrong-platform").files[0].endswith("libcore.so")


def test_a_wheel_of_libraries_for_another_processor_is_an_error(venv):
    library(venv / "pkg/liba.so", arch=OTHER_ARCH)
    library(venv / "pkg/libb.so", arch=OTHER_ARCH)
    venv.install("pkg", init="", tag=f"py3-none-manylinux2014_{OTHER_ARCH}")
    only(venv.scan(), "error", "wrong-platform")


def test_helpers_for_other_processors_are_fine(venv):
    module(venv / f"pkg/_ext{SUFFIX}")
    library(venv / "pkg/attach_other.so", arch=OTHER_ARCH)
    venv.install("pkg", init="from . import _ext")
    library(venv / "pure/helper.so", arch=OTHER_ARCH)
    venv.install("pure", init="", tag="py3-none-any")
    assert verdicts(venv.scan()) == []


@pytest.mark.parametrize(
    ("tags", "names"),
    [
        ("manylinux_2_17_x86_64.manylinux2014_x86_64", {"linux-x86_64"}),
        ("musllinux_1_2_aarch64", {"linux-aarch64-musl"}),
        ("linux_armv7l", {"linux-arm"}),
        ("macosx_10_9_universal2", {"macos-x86_64", "macos-arm64"}),
        ("win32", {"windows-i686"}),
        ("WIN_AMD64", {"windows-x86_64"}),
        ("any", set()),
    ],
)
def test_the_platforms_that_a_wheel_tag_names(tags, names):
    assert {platform.name for platform in tagged_platforms(tags)} == names
