"""Real crashes, and errors in a package's own words."""

import subprocess

import pytest

from envaudit._explain import hardware
from envaudit._explain.symptoms import read_clues
from envaudit._model.cpu import V4, Cpu
from sample_envs.sample import MODULE_SOURCE
from tests.support.commands import complaint, run
from tests.support.crashes import SEGFAULT, WITH_FAULTHANDLER
from tests.support.elf import library, linked_against, module
from tests.support.environments import SUFFIX
from tests.support.pe import dll
from tests.support.processors import CALL_ON_LOAD, CPUID, compiled, import_on, needs_x86_64, work
from tests.support.tools import tool
from tests.support.wheels import extension, install


@pytest.fixture(autouse=True)
def modern_host(monkeypatch):
    monkeypatch.setattr(hardware, "host_cpu", lambda: Cpu("this machine's processor", V4))


def explained(text, *arguments):
    document = run("explain", *arguments, "--format", "json", stdin=text).json
    return [(found["rule"], found["package"] and found["package"]["name"]) for found in document["findings"]]


def package(venv, name, march, **metadata):
    compiled(venv / f"{name}/_ext{SUFFIX}", march)
    venv.install(name, init="from . import _ext", **metadata)


def starting_with(path, statement, **options):
    """A module whose init function runs the statement and fails."""
    declarations = (
        "extern void *PyExc_ImportError; void PyErr_SetString(void *, const char *), *PyImport_ImportModule();"
    )
    source = f"{declarations} void *PyInit_{path.name.partition('.')[0]}(void) {{ {statement}; return 0; }}"
    return library(path, soname=False, source=source, flags=(), **options)


def raising(path, words, **options):
    return starting_with(path, f'PyErr_SetString(PyExc_ImportError, "{words}")', **options)


@pytest.mark.parametrize(
    ("text", "kind", "native_file"),
    [
        ("Illegal instruction (core dumped)", "illegal-instruction", None),
        ("zsh: illegal hardware instruction  python app.py", "illegal-instruction", None),
        ("api-1 exited with code 132", "illegal-instruction", None),
        ("OSError: [WinError -1073741795] Windows Error 0xc000001d", "illegal-instruction", None),
        ("traps: python[71] trap invalid opcode ip:7f1 sp:7ff error:0 in libx.so.2[7f0+1000]", "illegal-instruction", "libx.so.2"),
        ("Aborted\n#0  0x7f in wait () from /a/libidle.so\n#1  <signal handler called>\n#2  0x7f in g () from /a/libx.so", "crash", "/a/libx.so"),
        ("python[71]: segfault at 8 ip 00007f sp 00007f error 6 in _x.so[7f0+1000]", "crash", "_x.so"),
        ("Program received signal SIGSEGV, Segmentation fault.\n#0  0x7f in f () from /lib/libc.so.6\n#1  0x7f in g () from /a/libx.so", "crash", "/a/libx.so"),
        ('Fatal Python error: Aborted\n  Binary file "/bin/python3", at +0x1\n  Binary file "/a/_x.so", at +0x2\nAborted (core dumped)', "crash", "/a/_x.so"),
        ("Faulting module name: x.pyd, version: 0.0\nException code: 0xc0000005", "crash", "x.pyd"),
        ("OMP: Error #15: Initializing libomp.dylib\nAbort trap: 6", "copies", None),
        ('ImportError: generic_type: type "Device" is already registered!', "registered", None),
        ("ImportError: Initialization failed for vtkWebCore, not compatible with vtkmodules.vtkCommonCore", "builds", None),
        ("RuntimeError: NumPy was built with baseline optimizations: \n(X86_V2) but your machine doesn't support:", "processor", None),
    ],
)  # fmt: skip
def test_each_report_is_one_error(text, kind, native_file):
    clues = read_clues(text)
    assert ([symptom.kind.id for symptom in clues.symptoms], clues.stack.native_file) == ([kind], native_file)


@needs_x86_64
def test_an_illegal_instruction_is_traced_to_the_package_that_was_loading(venv):
    package(venv, "used", "sandybridge")
    package(venv, "unused", "x86-64-v4")
    crash = import_on("Nehalem", venv, "used")
    assert explained(crash) == [("cpu-too-old", "used")]
    assert "`envaudit fix --cpu x86-64-v2`" in run("explain", stdin=crash).out
    assert run("explain", "--cpu", "haswell", stdin=crash).status == 1


@needs_x86_64
def test_with_no_traceback_a_package_is_named_only_if_it_has_no_rival(venv, tmp_path):
    package(venv, "one", "x86-64-v3")
    package(venv, "common", "x86-64-v2")
    text = "Illegal instruction (core dumped)"
    assert explained("", venv.path, text) == [("cpu-too-old", "one")]
    package(venv, "two", "x86-64-v3")
    done = run("explain", text, venv.path)
    assert (done.status, done.out.count("may be"), "PYTHONFAULTHANDLER=1" in done.out) == (1, 3, True)
    assert explained(f"$ python -c 'import two'\n{text}", venv.path) == [("cpu-too-old", "two")]
    (tmp_path / "app.py").write_text("import one")
    assert explained(text, venv.path, "--app", "app.py") == [("cpu-too-old", "one")]


@needs_x86_64
def test_the_line_of_a_script_shows_which_top_level_module_was_loading(venv, tmp_path):
    for name in ("one", "two"):
        compiled(venv / f"{name}{SUFFIX}", "x86-64-v3")
        venv.install(name, directories=[f"{name}{SUFFIX}"])
    (tmp_path / "app.py").write_text("import os\nimport two\n")
    assert explained(import_on("Nehalem", venv, "sys; sys.path += ['.']; import app"), venv.path) == [
        ("cpu-too-old", "two")
    ]


def test_a_crash_with_no_cause_says_what_was_loading_what_was_checked_and_what_to_run(venv):
    library(venv / f"pkg/_ext{SUFFIX}", source=f"{SEGFAULT}#define NAME _ext\n{MODULE_SOURCE.read_text()}")
    module(venv / "pkg/_other.cpython-27mu-x86_64-linux-gnu.so")
    module(venv / f"pkg/_broken{SUFFIX}", links=["libabsent.so"])
    venv.install("pkg", init="from . import _ext")
    done = run("explain", "--format", "json", stdin=venv.run(WITH_FAULTHANDLER + "import pkg"))
    (error,) = done.json["errors"]
    details = {detail["label"]: detail["text"] for detail in error["details"]}
    assert (done.status, done.json["findings"], details["loading"]) == (1, [], f"pkg/_ext{SUFFIX}")
    assert details["checked"].startswith("this file")
    assert error["next"].startswith("gdb ") and "venv/bin/python -c 'import pkg._ext'" in error["next"]


@needs_x86_64
def test_the_jvms_report_names_the_library_and_lists_what_the_processor_has(tmp_path):
    (tmp_path / "A.java").write_text(
        "class A { static native void f(); public static void main(String[] a) { System.load(a[0]); f(); } }"
    )
    # No processor has this instruction, so the JVM reports it as it would one that is too new.
    jni = compiled(tmp_path / "lib/libfast.so", "x86-64-v4", work(range(12)) + 'void Java_A_f() { __asm__("ud2"); }')
    compiled(tmp_path / "lib/libidle.so", "x86-64-v4", work(range(12)))
    command = [tool("java"), "-XX:-CreateCoredumpOnCrash", "-XX:ErrorFile=report.log", "A.java", jni]
    summary = subprocess.run(command, capture_output=True, check=False).stdout
    (found,) = run("explain", "lib", "--format", "json", stdin=summary).json["findings"]
    assert (found["rule"], found["files"]) == ("cpu-too-old", ["libfast.so"])

    report = (tmp_path / "report.log").read_text()
    (tmp_path / "report.log").write_text(report.replace("avx512f", "x"))
    assert "AVX-512, which the processor in the report lacks" in run("explain", "lib", "report.log").out
    (tmp_path / "report.log").write_text(report.replace("sse2,", "sse2, avx, avx2, fma, bmi2, avx512f,"))
    done = run("explain", "lib", "report.log", "--format", "json")
    assert (done.status, [error["kind"] for error in done.json["errors"]]) == (1, ["illegal-instruction"])


def test_builds_that_do_not_fit_are_traced_to_the_package_that_overwrote_the_other(venv):
    module(venv / f"kit/core{SUFFIX}", defines=["old"])
    raising(venv / f"kit/web{SUFFIX}", "Initialization failed for web, not compatible with kit.core")
    venv.install("kit", init="from . import core, web")
    module(venv / f"kit/core{SUFFIX}", defines=["new"])
    venv.install("cad", "2.0", directories=[f"kit/core{SUFFIX}"])
    assert explained(venv.run("import kit")) == [("clobbered-file", "kit")]


def test_builds_that_do_not_fit_are_traced_to_a_broken_requirement(venv):
    raising(venv / f"plugin/_ext{SUFFIX}", "plugin was built against core 1.0, but 2.0 is loaded")
    venv.install("plugin", init="from . import _ext", requires=["core==1.0"])
    venv.install("core", "2.0", init="")
    (error,) = run("explain", "--format", "json", stdin=venv.run("import plugin")).json["errors"]
    assert (error["cause"], error["fix"].endswith("install core==1.0")) == ("version-skew", True)


def test_a_type_that_is_registered_twice_is_found_in_the_module_that_shares_the_registry(venv):
    registry = "__pybind11_internals_v{}_gcc__".format
    raising(venv / f"second/_ext{SUFFIX}", r"generic_type: type \"Mesh\" is already registered!", text=[registry(5)])
    module(venv / f"first/_ext{SUFFIX}", text=["Mesh", registry(5)])
    module(venv / f"apart/_ext{SUFFIX}", text=["Mesh", registry(4)])
    for name in ("first", "second", "apart"):
        venv.install(name, init="from . import _ext")
    done = run("explain", stdin=venv.run("import first; import second"))
    assert done.out.startswith("error[registered-twice]") and "one of first and second" in done.out
    assert "apart" not in done.out


@pytest.mark.parametrize(
    ("name", "script", "cause"),
    [
        ("SecondMesh", "import second", "registered-twice"),
        ("Grid", "import first; import second", "registered-twice"),
        ("Grid", "import second", None),
    ],
)
def test_a_class_that_two_modules_register_under_different_names(venv, name, script, cause):
    in_all = ["__pybind11_internals_v5_gcc__", "N8pybind1117error_already_setE", "N3geo1PE"]
    mesh = [*in_all[:2], "N3geo4MeshE"]
    raising(venv / f"second/_ext{SUFFIX}", rf"generic_type: type \"{name}\" is already registered!", text=mesh)
    module(venv / f"first/_ext{SUFFIX}", text=mesh)
    module(venv / f"apart/_ext{SUFFIX}", text=in_all)
    for package_name in ("first", "second", "apart"):
        venv.install(package_name, init="from . import _ext")
    text = f"$ python -c '{script}'\n{venv.run(script)}"
    (error,) = run("explain", "--format", "json", stdin=text).json["errors"]
    assert error["cause"] == cause
    assert cause is None or "one of first and second" in error["fix"]


@pytest.mark.parametrize("has_a_traceback", [True, False])
def test_a_type_that_only_one_module_has_shows_that_it_was_imported_twice(venv, has_a_traceback):
    words = r"generic_type: type \"Mesh\" is already registered!"
    raising(venv / f"only/_ext{SUFFIX}", words, text=["Mesh", "__pybind11_internals_v5_gcc__"])
    venv.install("only", init="from . import _ext")
    text = venv.run("import only")
    assert cause_and_fix(text if has_a_traceback else text.splitlines()[-1])[0] == "imported-twice"


@pytest.mark.parametrize(
    ("words", "requires", "cause"),
    [
        ("RuntimeError('engine version 2.0 is too new for us')", [], "version-skew"),
        ("ValueError('there is no column engine version 2.0')", [], None),
        ("RuntimeError('engine has no version')", [], None),
        ("RuntimeError('version 2.0 of the file is unknown: /data/engine/plan.json')", [], None),
        ("ValueError('are these mismatched engine versions?')", ['engine==1.0; extra == "engine"'], "version-skew"),
        ("ValueError('are these mismatched engine versions?')", ['engine==2.0; extra == "engine"'], None),
        ("ValueError('are these mismatched versions?')", ['engine==1.0; extra == "engine"'], None),
        ("ValueError('expected an engine array')", ["engine==1.0"], None),
        ("AttributeError('engine has no run')", ["engine==1.0"], "version-skew"),
        ("RuntimeError('job 12 Aborted by user')", [], None),
        ("FileNotFoundError(2, 'No such file', 'libwidget.so.3')", [], None),
    ],
)
def test_an_error_that_names_a_native_package_is_about_its_version_if_something_says_so(venv, words, requires, cause):
    module(venv / f"engine/_ext{SUFFIX}")
    venv.install("engine", "2.0", "from . import _ext")
    venv.install("front", init=f"import engine\nraise {words}", requires=requires)
    done = run("explain", venv.path, stdin=venv.run("import front"))
    assert done.out.startswith(f"error[{cause}]: front 1.0") if cause else done.status == 2


@needs_x86_64
def test_a_few_instructions_explain_a_crash_only_on_a_processor_that_is_known_to_lack_them(venv):
    source = work(range(12), "haswell") + work(range(12, 40)) + CALL_ON_LOAD.replace("constructor", "used") + CPUID
    compiled(venv / f"pkg/_ext{SUFFIX}", "x86-64", source + "void run(void) { start(); }\n")
    venv.install("pkg", init="import ctypes\nfrom . import _ext\nctypes.CDLL(_ext.__file__).run()")
    text = import_on("IvyBridge", venv, "pkg")
    assert venv.scan(cpu="ivybridge").findings == []
    explanation = run("explain", venv.path, "--cpu=ivybridge", stdin=text).out
    assert explanation.startswith("error[cpu-too-old]") and "this file asks the processor" in explanation
    assert run("explain", venv.path, stdin=text).status == 1
    dll(venv / "pip/t64.exe")
    venv.install("pip", init="")
    assert run("explain", venv.path, "--cpu=ivybridge", "Illegal instruction").status == 0, "a launcher is no rival"


@pytest.mark.parametrize("text", ["run.sh: line 3:  4242 Aborted     python app.py", "$ python app.py\nAborted\n"])
def test_a_shells_word_for_an_abort_is_a_crash(text):
    assert [symptom.kind.id for symptom in read_clues(text).symptoms] == ["crash"]


@pytest.mark.parametrize(
    ("exported", "script", "cause"),
    [
        ("__once_proxy", "import first, second", "cxx-runtime-exported"),
        ("__once_proxy", "import second", None),
        ("_ZNSt11logic_errorD1Ev", "import first, second", None),
    ],
)
def test_a_crash_after_a_package_that_exports_a_part_of_libstdcxx_which_keeps_a_state(venv, exported, script, cause):
    module(venv / f"first/_ext{SUFFIX}", defines=[exported])
    module(venv / f"second/_ext{SUFFIX}", links=["libstdc++.so.6"], calls=[exported])
    for name in ("first", "second"):
        venv.install(name, init="from . import _ext")
    assert cause_and_fix(f"$ python -c '{script}'\nSegmentation fault")[0] == cause


def install_with_a_check_of_its_module(venv):
    module(venv / f"glue/_backend{SUFFIX}")
    module(venv / f"glue/_other{SUFFIX}")
    check = "from . import _backend\nraise Exception(f'Version mismatch: we get 1.0 from {_backend.__file__!r}')"
    venv.install("glue", "2.0", init=check)


def cause_and_fix(text):
    (error,) = run("explain", "venv", "--format", "json", stdin=text).json["errors"]
    return error["cause"], error["fix"]


def test_builds_that_do_not_fit_are_traced_to_a_module_that_was_replaced(venv):
    install_with_a_check_of_its_module(venv)
    text = venv.run("import glue")
    assert cause_and_fix(text) == (None, None)
    module(venv / f"glue/_backend{SUFFIX}", defines=["old"])
    cause, fix = cause_and_fix(text)
    assert (cause, "reinstall" in fix, "glue==2.0" in fix) == ("module-replaced", True, True)


@needs_x86_64
def test_a_packages_only_module_is_not_called_replaced_if_it_may_have_been_stripped(venv):
    backend = venv / f"glue/_backend{SUFFIX}"
    compiled(backend, "native", source=work(range(8)), flags=["-g"])
    venv.install(
        "glue", "2.0", init="from . import _backend\nraise ImportError('Version mismatch: ' + _backend.__file__)"
    )
    text = venv.run("import glue")
    subprocess.run([tool("strip"), backend], check=True)
    assert cause_and_fix(text) == (None, None)
    compiled(backend, "native", source=work(range(1)), flags=["-g"])
    assert cause_and_fix(text)[0] == "module-replaced"


def test_a_package_whose_binaries_were_all_stripped_has_no_replaced_module(venv):
    install_with_a_check_of_its_module(venv)
    for name in ("_backend", "_other"):
        with open(venv / f"glue/{name}{SUFFIX}", "ab") as file:
            file.write(bytes(8))
    assert cause_and_fix(venv.run("import glue")) == (None, None)


def test_builds_that_do_not_fit_are_traced_to_a_module_from_another_site(venv):
    install_with_a_check_of_its_module(venv)
    traceback, _, _ = venv.run("import glue").rpartition("we get 1.0 from")
    text = f"{traceback}we get 1.0 from '/usr/lib/python3/dist-packages/glue/_backend{SUFFIX}'"
    assert cause_and_fix(text)[0] == "module-shadowed"


def test_a_mismatch_in_a_programs_own_data_is_no_load_error():
    assert "holds no error" in complaint("explain", "ValueError: version mismatch in model.json")


def test_a_module_that_compiled_code_imports_is_traced_to_its_requirement(venv):
    starting_with(venv / f"pkg/_ext{SUFFIX}", 'PyImport_ImportModule("glue_backend")')
    venv.install("pkg", init="from . import _ext", requires=["glue>=2", "other"])
    (error,) = run("explain", "--format", "json", stdin=venv.run("import pkg")).json["errors"]
    assert (error["cause"], error["fix"].endswith("install 'glue>=2'")) == ("helper-module-missing", True)
    done = run("explain", "ModuleNotFoundError: No module named '81d243bd__mypyc'")
    assert (done.status, "hidden import" in done.out) == (0, True)


def test_unknown_words_count_only_if_a_native_file_was_loading(venv):
    raising(venv / f"pkg/_ext{SUFFIX}", "the stars are wrong")
    venv.install("pkg", init="from . import _ext")
    venv.install("pure", init="import os\nraise KeyError(1)")
    done = run("explain", stdin=venv.run("import pkg"))
    assert (done.status, f"loading  pkg/_ext{SUFFIX}" in done.out, "envaudit scan --verify venv" in done.out) == (
        1,
        True,
        True,
    )
    assert "holds no error" in complaint("explain", stdin=venv.run("import pure"))


def test_an_error_that_hides_the_loaders_message_is_explained_by_what_stops_its_package(venv):
    module(venv / f"pkg/_ext{SUFFIX}", links=["libabsent.so"])
    venv.install(
        "pkg", init="try:\n    from . import _ext\nexcept ImportError:\n    raise SystemError('no engine') from None"
    )
    assert explained(venv.run("import pkg")) == [("missing-library", "pkg")]


def test_a_package_that_the_program_does_not_load_is_not_blamed_for_lacking_the_same_library(venv):
    module(venv / f"idle/_ext{SUFFIX}", links=["libabsent.so.1"])
    venv.install("idle", init="from . import _ext")
    venv.install("used", init="raise OSError('libabsent.so.1: cannot open shared object file')")
    assert explained(venv.run("import used")) == []


def test_an_unused_file_of_the_failing_package_is_not_blamed(venv):
    raising(venv / f"pkg/_ext{SUFFIX}", "DLL load failed")
    module(venv / f"pkg/extra{SUFFIX}", links=["libabsent.so.1"])
    venv.install("pkg", init="from . import _ext")
    assert explained(venv.run("import pkg")) == []


def test_the_directory_that_an_error_names_leads_to_the_finding_about_its_files(venv):
    for name, soname in (("cv", "libQt5Core-12345678.so.5"), ("gui", "libQt5Core.so.5")):
        core = library(venv / f"{name}.libs/{soname}")
        module(venv / f"{name}/_ext{SUFFIX}", links=[core], runpath=f"$ORIGIN/../{name}.libs")
        library(venv / f"{name}/plugins/platforms/libqxcb.so", links=[core], runpath=f"$ORIGIN/../../../{name}.libs")
        venv.install(name, init="from . import _ext")
    text = 'Could not load the Qt platform plugin "xcb" in "{}" even though it was found.'.format
    assert explained(text("/opt/lib/site-packages/cv/plugins"), venv.path) == [("duplicate-runtime", None)]
    assert explained(text(""), venv.path) == []


def test_an_argument_that_is_no_error_is_still_a_target():
    assert "does not exist" in complaint("explain", "no such venv", stdin="Segmentation fault")
    assert "holds no error" in complaint("explain", "KeyError: 'x'")


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("import first\nimport second\n", "cxx-runtime-exported"),
        ("def unused(): import os\nimport second\nimport first\n", None),
    ],
)
def test_what_a_script_had_imported_above_the_line_that_crashed_is_in_use(venv, tmp_path, script, cause):
    module(venv / f"first/_ext{SUFFIX}", defines=["__once_proxy"])
    module(venv / f"second/_ext{SUFFIX}", links=["libstdc++.so.6"], calls=["__once_proxy"])
    for name in ("first", "second"):
        venv.install(name, init="from . import _ext")
    (tmp_path / "app.py").write_text(script)
    assert cause_and_fix('Fatal Python error: Aborted\n  File "app.py", line 2 in <module>')[0] == cause


@needs_x86_64
@pytest.mark.parametrize(
    "code", ["vpcmpnleb %xmm8, %xmm3, %k1", "vmovdqu8 %xmm2, %xmm3{%k1}{z}", "vpxorq (%rax), %xmm0, %xmm2"]
)
def test_avx512_in_the_only_native_package_explains_a_crash_with_no_frames(venv, code):
    compiled(venv / f"pkg/_ext{SUFFIX}", "x86-64", work(range(12)) + CPUID + f'__asm__(".text\\n{code}");\n')
    venv.install("pkg", init="from . import _ext")
    assert run("explain", venv.path, "--cpu=haswell", "Illegal instruction").out.startswith("error[cpu-too-old]")


@pytest.mark.parametrize(
    ("exporters", "cause"),
    [(["first"], "cxx-runtime-exported"), (["first", "required"], "cxx-runtime-exported"), (["first", "rival"], None)],
)
def test_an_unseen_program_may_have_imported_the_only_package_that_exports_the_runtime(venv, exporters, cause):
    for name in exporters:
        module(venv / f"{name}/_ext{SUFFIX}", defines=["__once_proxy"])
        venv.install(name, init="from . import _ext")
    module(venv / f"second/_ext{SUFFIX}", links=["libstdc++.so.6"], calls=["__once_proxy"])
    venv.install("second", init="from . import _ext", requires=["required"])
    text = f'Fatal Python error: Aborted\n  File "{venv / "second/__init__.py"}", line 1 in <module>'
    assert cause_and_fix(text)[0] == cause


def test_a_vendored_copy_of_a_package_gets_the_installed_ones_module(venv, tmp_path):
    module(venv / f"_backend{SUFFIX}")
    venv.install("glue", init="import _backend", directories=["glue", f"_backend{SUFFIX}"])
    (tmp_path / "vendor/glue").mkdir(parents=True)
    check = "import _backend\nraise Exception(f'Version mismatch: we get 1.0 from {_backend.__file__!r}')"
    (tmp_path / "vendor/glue/__init__.py").write_text(check)
    text = venv.run(f"import sys; sys.path.insert(0, '{tmp_path}/vendor'); import glue")
    assert cause_and_fix(text)[0] == "module-shadowed"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("cannot load module more than once per process", "imported-twice"),
        ("PyO3 modules may only be initialized once per interpreter process", "imported-twice"),
        ("PY_SSIZE_T_CLEAN macro must be defined for '#' formats", "python-abi-mismatch"),
    ],
)
def test_words_that_prove_their_cause(venv, words, cause):
    raising(venv / f"pkg/_ext{SUFFIX}", words)
    venv.install("pkg", init="from . import _ext")
    assert cause_and_fix(venv.run("import pkg"))[0] == cause


@needs_x86_64
def test_one_instruction_in_a_small_file_that_was_loading_explains_a_crash(venv):
    start = '__attribute__((constructor)) static void start(void) { __asm__ volatile("palignr $8, %xmm0, %xmm1"); }\n'
    compiled(venv / f"pkg/_ext{SUFFIX}", "x86-64", start)
    venv.install("pkg", init="from . import _ext")
    done = run("explain", venv.path, "--cpu=phenom", stdin=import_on("phenom", venv, "pkg"))
    assert done.out.startswith("error[cpu-too-old]") and "SSSE3, which phenom lacks" in done.out


def test_a_type_is_registered_by_a_library_that_the_module_links(venv):
    marks = 'const char *marks[] = {"__pybind11_internals_v4__", "Mesh"};'
    library(venv / "first/libcommon.so", source=marks)
    common = library(venv / "second/libglue.so", source=marks)
    words = r"generic_type: type \"Mesh\" is already registered!"
    raising(venv / f"second/_ext{SUFFIX}", words, links=[common], runpath="$ORIGIN")
    venv.install("first", init="")
    venv.install("second", init="from . import _ext")
    assert cause_and_fix(venv.run("import second"))[0] == "registered-twice"


@pytest.mark.parametrize(
    ("words", "is_skew"),
    [("link-time version (7.8) is older than compile-time version (8.1)", True), ("has no version field", False)],
)
def test_a_module_that_refuses_the_version_of_a_library_which_it_links(venv, words, is_skew):
    linked = library(venv / "libwidget.so.4")
    raising(venv / f"widgets{SUFFIX}", f"widgets: libwidget {words}", links=[linked], runpath="$ORIGIN")
    venv.install("widgets", directories=[f"widgets{SUFFIX}"])
    done = run("explain", venv.path, stdin=venv.run("import widgets"))
    assert ("does not accept the version of libwidget.so.4" in done.out) == is_skew


@pytest.mark.parametrize(
    ("asked", "expected"),
    [("zipper.Compressor", [("clobbered-file", "zipper")]), ("zipper.Compresor", None), ("bystander.Compressor", None)],
)
def test_a_name_that_went_with_a_module_which_another_package_has_overwritten(index, venv, asked, expected):
    for name in ("zipper", "other"):
        wheel = index.publish(
            name,
            "1.0",
            extension(defines=[name]),
            "from ._ext import *\ndef pack():\n    return Compressor()",
            top="zipper",
        )
        install(venv, str(wheel))
    venv.install("bystander", init="")
    text = venv.run(f"import zipper, bystander; {asked}")
    assert (explained(text, venv.path) if run("explain", venv.path, stdin=text).status != 2 else None) == expected


def test_a_library_that_lacks_a_symbol_since_it_was_overwritten_leads_with_that(index, venv):
    def with_library(*functions):
        return lambda directory: library(directory / "libstore.so", defines=functions)

    index.publish("store", "2.0", with_library("open_store", "serialize"))
    index.publish("old-store", "1.0", with_library("open_store"), top="store")
    fill = extension(links=[linked_against("libstore.so")], runpath="$ORIGIN/../store", calls=["serialize"])
    index.publish("user", "1.0", fill, "from . import _ext", requires=["store"])
    install(venv, "store", "user")
    install(venv, "old-store")
    document = run("explain", venv.path, "--format=json", stdin=venv.run("import user")).json
    first = document["findings"][0]
    assert first["rule"] == "clobbered-file"
    assert first["remediations"][0]["summary"].startswith("remove old-store 1.0, and reinstall store 2.0")
