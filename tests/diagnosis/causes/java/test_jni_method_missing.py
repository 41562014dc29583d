"""Matching native methods to exports."""

import random
import re

import pytest

import envaudit
from envaudit._formats.file_bytes import DamagedError
from envaudit._formats.java_class import native_methods
from envaudit._symbols.jni_names import long_name, parse_export, short_name
from sample_envs.toolchain import HOST_ARCH
from tests.support.binaries import mutations
from tests.support.elf import library
from tests.support.environments import Site
from tests.support.java import classes, jar, native
from tests.support.reports import detail, only, rules, verdicts
from tests.support.tools import needs_glibc

pytestmark = needs_glibc
CODEC = """package com.acme.co_dec;
public class Codec {
    static final long BIG = 1L << 40;
    native int open();
    native void write(byte[] data, String name);
    native void write(int[][] rows);
    native void größe_2();
    void plain() {}
    static class Inner { native void run(); }
}"""
LIBRARY = f"linux/{HOST_ARCH}/libcodec.so"


@pytest.fixture(scope="module")
def compiled():
    return classes(Codec=CODEC)


@pytest.fixture(scope="module")
def names(compiled):
    """As javac writes them into the headers."""
    return [
        name
        for path, data in compiled.items()
        if path.endswith(".h")
        for name in re.findall(r"Java_\w+", data.decode())
    ]


def test_our_names_are_javacs(compiled, names):
    methods = [method for path, data in compiled.items() if path.endswith(".class") for method in native_methods(data)]
    assert {long_name(m) if m.name == "write" else short_name(m) for m in methods} == set(names)
    assert set(map(parse_export, names)) == {(method.owner, method.name) for method in methods}


def test_matching_classes_are_clean(tmp_path, compiled, names):
    assert envaudit.scan(jar(tmp_path / "codec-1.0.jar", {**compiled, LIBRARY: native(defines=names)})).findings == []


def test_a_relocated_package_is_recognised(tmp_path, compiled, names):
    moved = {
        path.replace("com/acme", "my/shade"): data.replace(b"com/acme", b"my/shade") for path, data in compiled.items()
    }
    found = only(
        envaudit.scan(jar(tmp_path / "app.jar", {**moved, LIBRARY: native(defines=[*names, "JNI_OnLoad"])})),
        "error",
        "jni-method-missing",
    )
    assert "<exclude>com.acme.co_dec.**</exclude>" in found.remediations[0].summary


def test_classes_and_natives_of_different_releases(tmp_path, compiled, names):
    jar(tmp_path / "codec-2.0.jar", compiled)
    jar(
        tmp_path / "codec-1.0-natives-linux.jar",
        {LIBRARY: native(defines=[name for name in names if "open" not in name])},
    )
    found = only(envaudit.scan(tmp_path), "error", "jni-method-missing")
    assert detail(found, "methods") == "com.acme.co_dec.Codec.open()"


def test_a_few_methods_without_code_in_one_release_are_a_note(tmp_path, compiled, names):
    members = {**compiled, LIBRARY: native(defines=[name for name in names if "open" not in name])}
    report = envaudit.scan(jar(tmp_path / "codec-1.0.jar", members))
    assert (rules(report), verdicts(report)) == (["jni-method-missing"], [])


def test_it_is_quiet_where_register_natives_may_be_at_work_or_another_platform_has_them(tmp_path, compiled, names):
    from tests.support.pe import dll

    some = [name for name in names if "open" not in name]
    assert (
        envaudit.scan(jar(tmp_path / "a.jar", {**compiled, LIBRARY: native(defines=[*some, "JNI_OnLoad"])})).findings
        == []
    )
    members = {**compiled, LIBRARY: native(defines=some), "win/codec.dll": native("codec.dll", dll, defines=names)}
    assert envaudit.scan(jar(tmp_path / "b.jar", members)).findings == []


@pytest.mark.parametrize(("extra", "severity"), [([], "warning"), (["Java_com_acme_co_1dec_Codec_openFile"], "error")])
def test_the_users_own_library_beside_its_class_files(tmp_path, compiled, names, extra, severity):
    for path, data in compiled.items():
        Site(tmp_path / "out/classes").write(path).write_bytes(data)
    library(tmp_path / "out/libcodec.so", defines=[name for name in names if "open" not in name] + extra)
    assert "javac -h" in only(envaudit.scan("out"), severity, "jni-method-missing").remediations[0].summary


def test_class_files_are_read_only_where_there_are_natives_to_match(tmp_path, compiled, names, monkeypatch):
    read = []
    monkeypatch.setattr(
        "envaudit._diagnosis.causes.java.jni_method_missing.native_methods",
        lambda data: read.append(data) or native_methods(data),
    )
    jar(tmp_path / "codec-1.0.jar", {**compiled, LIBRARY: native(defines=names)})
    jar(tmp_path / "other-1.0.jar", {"org/other/A.class": b"other"})
    envaudit.scan(tmp_path)
    assert len(read) == 2


def test_garbled_class_files_give_methods_or_a_reason(compiled):
    outcomes = set()
    for data in mutations(compiled["com/acme/co_dec/Codec.class"], random.Random(1), 1500):
        try:
            outcomes.add(type(native_methods(data)))
        except DamagedError:
            outcomes.add(DamagedError)
    assert outcomes == {list, DamagedError}


def test_functions_without_extern_c(tmp_path, compiled, names):
    mangled = [f"_Z{len(name)}{name}P7JNIEnv_P8_jobject" for name in names]
    path = jar(tmp_path / "codec.jar", compiled)
    found = only(
        envaudit.scan(path, with_=library(tmp_path / "libcodec.so", defines=mangled)), "error", "jni-method-missing"
    )
    assert 'extern "C"' in found.remediations[0].summary


def test_one_such_function_in_a_released_jar_is_a_note(tmp_path, compiled, names):
    members = {**compiled, LIBRARY: native(defines=[f"_Z{len(names[0])}{names[0]}v", *names[1:]])}
    report = envaudit.scan(jar(tmp_path / "codec-1.0.jar", members))
    assert (rules(report), verdicts(report)) == (["jni-method-missing"], [])
