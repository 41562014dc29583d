"""Matching native methods to exports."""

import random
import re

import pytest

import envaudit
from envaudit._formats.file_bytes import DamagedError
from envaudit._formats.java_class import called_on_loading, native_methods
from envaudit._symbols.jni_names import long_name, parse_export, short_name
from sample_envs.toolchain import HOST_ARCH
from tests.support.binaries import mutations
from tests.support.elf import library
from tests.support.environments import Site
from tests.support.java import classes, jar, native, zipped
from tests.support.pe import dll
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
    some = [name for name in names if "open" not in name]
    assert (
        envaudit.scan(
            jar(tmp_path / "a.jar", {**compiled, LIBRARY: native(defines=[*some, "JNI_OnLoad"], text=["open"])})
        ).findings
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
        "envaudit._formats.java_class.native_methods",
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
            called_on_loading(data)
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


def relocated(compiled, new="my/shade"):
    return {path.replace("com/acme", new): data.replace(b"com/acme", new.encode()) for path, data in compiled.items()}


def without_open(names):
    return [name for name in names if "open" not in name]


def test_relocated_classes_in_another_jar_count_only_if_the_originals_are_absent(tmp_path, compiled, names):
    jar(tmp_path / "natives.jar", {LIBRARY: native(defines=names)})
    jar(tmp_path / "app.jar", relocated(compiled))
    only(envaudit.scan(tmp_path), "error", "jni-method-missing")
    jar(tmp_path / "codec.jar", compiled)
    assert envaudit.scan(tmp_path).findings == []


def test_a_relocated_copy_beside_the_originals_is_left_alone(tmp_path, compiled, names):
    members = {**compiled, **relocated(compiled), LIBRARY: native(defines=names)}
    assert envaudit.scan(jar(tmp_path / "app.jar", members)).findings == []


def test_a_namesake_that_shares_few_methods_is_not_a_relocated_class(tmp_path, compiled):
    members = {**relocated(compiled), LIBRARY: native(defines=["Java_com_acme_co_1dec_Codec_open"])}
    assert envaudit.scan(jar(tmp_path / "app.jar", members)).findings == []


def test_a_library_is_matched_with_the_classes_of_its_own_jar_first(tmp_path, compiled, names):
    jar(tmp_path / "codec-0.9.jar", compiled)
    jar(tmp_path / "codec-1.0.jar", {**compiled, LIBRARY: native(defines=without_open(names))})
    assert verdicts(envaudit.scan(tmp_path)) == []


@pytest.mark.parametrize(
    ("natives_jar", "file_name", "extra", "severity"),
    [
        ("codec-2.0.0-natives.jar", "libcodec.so", ["Java_com_acme_co_1dec_Codec_dead"], "note"),
        ("codec-1.0.0-natives.jar", "libcodec.so", ["JNI_OnLoad"], "error"),
        ("app-1.0.0.jar", "libcodec.so", [], "warning"),
        ("app-1.0.0.jar", "libcodec.so", ["Java_com_acme_co_1dec_Other_run"], "warning"),
        ("codec-2.0.0.jar", "libcodec-1.0.0.so", [], "error"),
        ("codec-2.0.0.jar", "libcodec-1.0.so", [], "note"),
    ],
    ids=[
        "one release",
        "two releases",
        "another project",
        "another class",
        "release in the name",
        "a soname's version",
    ],
)
def test_what_tells_that_the_library_is_of_another_release(
    tmp_path, compiled, names, natives_jar, file_name, extra, severity
):
    members = {"codec-2.0.0.jar": dict(compiled)}
    members.setdefault(natives_jar, {})[file_name] = native(defines=[*without_open(names), *extra])
    for name, content in members.items():
        jar(tmp_path / name, content)
    assert [found.severity for found in envaudit.scan(tmp_path).findings] == [severity]


def test_a_class_that_the_library_does_not_serve_at_all_is_left_alone(tmp_path, compiled, names):
    members = {**compiled, LIBRARY: native(defines=[name for name in names if "Inner" not in name])}
    assert envaudit.scan(jar(tmp_path / "codec-1.0.jar", members)).findings == []


@pytest.mark.parametrize(
    ("other_jar", "path"),
    [("codec-1.0-win.jar", "win/other.dll"), ("codec-2.0-win.jar", "win/codec.dll")],
    ids=["another library", "another release"],
)
def test_only_the_same_library_on_another_system_excuses_a_method(tmp_path, compiled, names, other_jar, path):
    jar(tmp_path / "codec-1.0.jar", {**compiled, LIBRARY: native(defines=without_open(names))})
    jar(tmp_path / other_jar, {path: native("x.dll", dll, defines=names)})
    assert "jni-method-missing" in rules(envaudit.scan(tmp_path))


def test_a_jar_whose_functions_are_all_mangled_is_an_error_and_so_is_one_in_the_users_library(
    tmp_path, compiled, names
):
    mangled = [f"_Z{len(name)}{name}v" for name in names]
    only(
        envaudit.scan(jar(tmp_path / "a.jar", {**compiled, LIBRARY: native(defines=mangled)})),
        "error",
        "jni-method-missing",
    )
    own = library(tmp_path / "libcodec.so", defines=[mangled[0], *names[2:]])
    report = envaudit.scan(jar(tmp_path / "b.jar", compiled), with_=own)
    assert (report.findings[0].severity, len(report.findings[0].missing)) == ("error", 1)


def test_the_libraries_of_one_application_do_not_serve_another(tmp_path, compiled, names):
    jar(tmp_path / "good.war", {"WEB-INF/lib/codec-1.0.jar": zipped({**compiled, LIBRARY: native(defines=names)})})
    some = native(defines=without_open(names))
    jar(
        tmp_path / "bad.war",
        {"WEB-INF/lib/codec-2.0.jar": zipped(compiled), "WEB-INF/lib/codec-1.0-linux.jar": zipped({LIBRARY: some})},
    )
    only(envaudit.scan(tmp_path), "error", "jni-method-missing")


def test_classes_in_the_librarys_own_jar_count_as_relocated_whatever_their_package_is_now(tmp_path, compiled, names):
    moved = {path.replace("co_dec", "shaded"): data.replace(b"co_dec", b"shaded") for path, data in compiled.items()}
    only(
        envaudit.scan(jar(tmp_path / "app.jar", {**moved, LIBRARY: native(defines=names)})),
        "error",
        "jni-method-missing",
    )
