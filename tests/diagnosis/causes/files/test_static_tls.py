"""The real loaders are asked too."""

import subprocess

import pytest

import envaudit
from sample_envs.toolchain import HOST_ARCH
from tests.support.commands import run
from tests.support.elf import library, module, program
from tests.support.environments import SUFFIX, Site
from tests.support.reports import commands, follow, only, verdicts
from tests.support.tools import needs_glibc, tool

ERROR = [("error", "static-tls")]


def with_tls(path, size, model="initial-exec", **options):
    source = (
        f'static __thread char block[{size}] __attribute__((tls_model("{model}"))); char *get(void) {{ return block; }}'
    )
    return library(path, source=source, **options)


def install(site, *libraries, suffix=SUFFIX, **options):
    module(site / f"pkg/_ext{suffix}", links=libraries, runpath="$ORIGIN", **options)
    site.install("pkg", init="from . import _ext")


def test_a_library_that_wants_too_much_and_each_printed_fix(venv, sample):
    install(venv, with_tls(venv / "pkg/liballoc.so", 4096), suffix=".abi3.so")
    error = venv.run("import pkg")
    assert "cannot allocate memory in static TLS block" in error
    found = only(venv.scan(), "error", "static-tls")
    assert run("explain", "--format", "json", stdin=error).json["errors"][0]["findings"] == [found.fingerprint]
    for command in commands(found)[:2]:
        follow(f"{command}; {venv.python} -c 'import pkg'")
    assert venv.scan(env={"LD_PRELOAD": str(venv / "pkg/liballoc.so")}).findings == []
    assert venv.scan(env={"GLIBC_TUNABLES": "glibc.rtld.optional_static_tls=4096"}).findings == []
    sample(found)


@pytest.mark.parametrize(
    ("sizes", "model", "expected"),
    [([1500], "initial-exec", []), ([1800], "initial-exec", ERROR), ([1000, 1000], "initial-exec", ERROR), ([9000], "global-dynamic", [])],
)  # fmt: skip
def test_the_libraries_of_one_import_share_the_spare_room(venv, sizes, model, expected):
    install(venv, *(with_tls(venv / f"pkg/lib{number}.so", size, model) for number, size in enumerate(sizes)))
    assert (venv.run("import pkg") is None) == (not expected)
    assert verdicts(venv.scan()) == expected


def test_reaching_into_another_librarys_block_makes_that_static(venv):
    holder = library(venv / "pkg/libholder.so", source="__thread char block[4096];")
    source = (
        'extern __thread char block[] __attribute__((tls_model("initial-exec"))); char *get(void) { return block; }'
    )
    install(venv, library(venv / "pkg/libuser.so", source=source, links=[holder], runpath="$ORIGIN"))
    assert "static TLS" in venv.run("import pkg")
    assert only(venv.scan(), "error", "static-tls").files[0].endswith("libholder.so")


@needs_glibc
def test_a_program_may_link_such_a_library_and_a_lone_one_may_be_for_a_program(tmp_path):
    program(tmp_path / "app/tool", links=[with_tls(tmp_path / "app/liballoc.so", 4096)], runpath="$ORIGIN")
    with_tls(tmp_path / "app/liblone.so", 4096)
    subprocess.run([tmp_path / "app/tool"], check=True)
    assert envaudit.scan("app").findings == []


def test_arm64_has_no_flag_that_could_be_trusted(tmp_path):
    site = Site(tmp_path / "site", tag="cp311-abi3-linux_aarch64")
    install(site, with_tls(site / "pkg/liballoc.so", 4096, arch="aarch64"), suffix=".abi3.so", arch="aarch64")
    assert verdicts(site.scan(platform="linux-aarch64")) == ERROR


@pytest.mark.parametrize(("model", "expected"), [("initial-exec", ERROR), ("global-dynamic", [])])
def test_musl_has_no_room_at_all(tmp_path, model, expected):
    site = Site(tmp_path / "site", tag=f"cp311-abi3-musllinux_1_2_{HOST_ARCH}")
    small = with_tls(site / "pkg/libsmall.so", 4, model)
    install(site, small, suffix=".abi3.so")
    (tmp_path / "open.c").write_text(
        "#include <dlfcn.h>\nint main(int n, char **v) { return !dlopen(v[1], RTLD_NOW); }"
    )
    subprocess.run([tool("musl-gcc"), "open.c", "-o", "open"], check=True)
    assert subprocess.run(["./open", small], check=False).returncode == len(expected)
    assert verdicts(site.scan(platform=f"linux-{HOST_ARCH}-musl")) == expected
