"""Files that need a newer processor, against QEMU's models of older ones."""

import subprocess

import pytest

import envaudit
from envaudit._host.cpu import extensions_in_cpuinfo
from envaudit._knowledge.cpus import known_cpus, parse_cpu
from envaudit._model.cpu import V2, V3, V4, Cpu, Extension
from envaudit._targets import assembly
from sample_envs.toolchain import build_macho, build_pe
from sample_envs.virtualenv import PYTHON
from tests.support.commands import complaint, run
from tests.support.elf import library
from tests.support.environments import SUFFIX
from tests.support.processors import CPUID, compiled, import_on, needs_x86_64, run_on, work
from tests.support.reports import commands, detail, finding, only, verdicts
from tests.support.tools import tool
from tests.support.wheels import follow_plan, install

pytestmark = needs_x86_64
COPY_ON_LOAD = """
struct { long words[4]; } one, other;
__attribute__((constructor)) static void start(void) { one = other; }
"""


@pytest.fixture(autouse=True)
def host(monkeypatch):
    """Sets this machine's processor, which has everything at first."""

    def set_to(extensions):
        monkeypatch.setattr(assembly, "host_cpu", lambda: Cpu("this machine's processor", extensions))

    set_to(V4)
    return set_to


def package(venv, march, source=None, name="pkg", init="from . import _ext", **options):
    compiled(venv / f"{name.replace('-', '_')}/_ext{SUFFIX}", march, source, **options)
    venv.install(name, init=init)


@pytest.mark.parametrize(
    ("march", "extension", "too_old", "enough"),
    [
        ("x86-64-v2", "SSE4.1", "core2duo", "Nehalem"),
        ("sandybridge", "AVX", "Nehalem", "SandyBridge"),
        ("x86-64-v3", "AVX2", "IvyBridge", "Haswell"),
        ("x86-64-v4", "AVX-512", "Haswell", None),
    ],
)
def test_a_module_is_an_error_on_just_those_processors_on_which_it_dies(venv, march, extension, too_old, enough):
    package(venv, march)
    assert "Illegal instruction" in import_on(too_old, venv, "pkg")
    assert only(venv.scan(cpu=too_old), "error", "cpu-too-old").missing == [extension]
    assert verdicts(venv.scan(cpu=enough or march)) == []
    if enough:  # QEMU cannot emulate AVX-512
        assert import_on(enough, venv, "pkg") is None


def test_the_report(venv, sample):
    package(venv, "x86-64-v3")
    sample(only(venv.scan(cpu="x86-64-v2"), "error", "cpu-too-old"))


def test_kernels_that_are_chosen_at_run_time_need_nothing(venv):
    kernels = work(range(4)) + work(range(4, 10), "haswell") + work(range(10, 20), "skylake-avx512")
    package(venv, "x86-64", kernels + CPUID)
    assert import_on("core2duo", venv, "pkg") is None
    assert verdicts(venv.scan(cpu="x86-64")) == verdicts(venv.scan()) == []


def test_a_module_whose_glue_alone_suits_any_processor_needs_avx_unless_it_asks(venv):
    glue_and_library = work(range(4)) + work(range(4, 20), "sandybridge")
    package(venv, "x86-64", glue_and_library)
    package(venv, "x86-64", glue_and_library + CPUID, name="asks")
    error = only(venv.scan(cpu="nehalem"), "error", "cpu-too-old")
    assert (error.package.name, error.missing) == ("pkg", ["AVX"])
    assert "never asks" in detail(error, "found")


def test_the_bytes_of_cpuid_inside_another_instruction_ask_nothing(venv):
    lookalike = 'void far(void) { __asm__ volatile(".fill 140, 1, 0x90; cmpb $0, 0xca20f(%rip)"); }\n'
    package(venv, "x86-64", work(range(4)) + work(range(4, 20), "sandybridge") + lookalike)
    assert "never asks" in detail(only(venv.scan(cpu="nehalem"), "error", "cpu-too-old"), "found")


def test_a_few_kernels_do_not_raise_the_need_of_a_file_that_asks(venv):
    package(venv, "sandybridge", work(range(20)) + work(range(20, 24), "skylake-avx512") + CPUID)
    assert only(venv.scan(cpu="nehalem"), "error", "cpu-too-old").missing == ["AVX"]
    assert verdicts(venv.scan(cpu="ivybridge")) == verdicts(venv.scan()) == []


@pytest.mark.parametrize(("uses", "expected"), [(range(3, 512, 16), ["AVX2"]), (range(1, 33), [])])
def test_a_large_file_that_asks_needs_what_is_in_all_its_parts_however_thinly(tmp_path, uses, expected):
    """The first samples take every eighth page, and so meet AVX2 only in the few that are added for them."""
    plain, later = r"vmovups (%rax), %xmm0\n" * 8, r"vpbroadcastd %xmm0, %ymm1\n" * 3
    pages = "".join(f".balign 4096\\n{plain}{later if page in uses or page in (0, 8) else ''}" for page in range(513))
    compiled(
        tmp_path / "own/libbig.so", "sandybridge", f'__asm__(".text\\n{pages}");\n{CPUID}', flags=["-nostartfiles"]
    )
    findings = envaudit.scan(tmp_path / "own", cpu="sandybridge").findings
    assert [name for found in findings for name in found.missing] == expected


@pytest.mark.parametrize(("baseline", "expected"), [("X86_V2", [("error", "cpu-too-old")]), ("SSE SSE2 SSE3", [])])
def test_numpy_states_the_processor_that_it_was_built_for(venv, baseline, expected):
    package(venv, "x86-64", f'const char *words = "({baseline}) but your machine";\n', name="numpy")
    assert verdicts(venv.scan(cpu="penryn")) == expected
    assert verdicts(venv.scan(cpu="nehalem")) == []


def test_a_constructor_that_was_compiled_with_the_kernels_is_found(venv, tmp_path):
    kernels = tmp_path / "kernels.o"
    subprocess.run(
        ["gcc", "-c", "-fPIC", "-O2", "-mavx", "-xc", "-", "-o", kernels], input=COPY_ON_LOAD.encode(), check=True
    )
    package(venv, "x86-64", work(range(12)) + CPUID, flags=[kernels])
    assert "Illegal instruction" in import_on("Nehalem", venv, "pkg")
    assert "as it is loaded" in detail(only(venv.scan(cpu="nehalem"), "error", "cpu-too-old"), "found")


def test_a_constructor_that_asks_before_it_calls_a_kernel_needs_nothing(venv):
    chooses = """
    struct { long words[4]; } one, other;
    __attribute__((target("avx2"), noinline)) static void fast(void) { one = other; }
    __attribute__((constructor)) static void start(void) { if (__builtin_cpu_supports("avx2")) fast(); }
    """
    package(venv, "x86-64", work(range(4)) + chooses)
    assert import_on("Nehalem", venv, "pkg") is None
    assert verdicts(venv.scan(cpu="nehalem")) == []


def test_with_no_option_the_host_decides_and_avx_512_is_a_warning_anyway(venv, host):
    package(venv, "x86-64-v4")
    package(venv, "x86-64-v3", name="other")
    warning = only(venv.scan(), "warning", "cpu-too-old")
    host(V3)
    error = only(venv.scan(), "error", "cpu-too-old")
    assert ("this machine's processor lacks" in error.message, error.fingerprint) == (True, warning.fingerprint)
    host(V2)
    assert verdicts(venv.scan()) == [("error", "cpu-too-old")] * 2
    elsewhere = envaudit.scan(venv.site, on=f"python:{PYTHON}-slim")
    assert [one.severity for one in elsewhere.findings if one.rule == "cpu-too-old"] == ["warning"]


def test_a_guard_does_not_survive_the_crash(venv):
    package(venv, "x86-64-v3", init="try:\n    from . import _ext\nexcept ImportError:\n    _ext = None")
    assert "Illegal instruction" in import_on("Nehalem", venv, "pkg")
    only(venv.scan(cpu="nehalem"), "error", "cpu-too-old")
    venv.write(
        "pkg/__init__.py",
        "import os\nif os.getenv('FAST'):\n  try:\n    from . import _ext\n  except ImportError:\n    pass",
    )
    assert ("error", "cpu-too-old") not in verdicts(venv.scan(cpu="nehalem"))


def test_a_build_that_its_package_chooses_is_a_note(venv):
    compiled(venv / f"pkg/_ext_avx2{SUFFIX}", "x86-64-v3")
    package(
        venv,
        "x86-64",
        init="if 'avx2' in open('/proc/cpuinfo').read():\n  from . import _ext_avx2\nelse:\n  from . import _ext",
    )
    assert finding(venv.scan(cpu="nehalem"), "cpu-too-old").severity == "note"


def test_a_package_whose_modules_all_need_more_is_an_error_though_it_imports_none(venv):
    compiled(venv / f"pkg/one{SUFFIX}", "x86-64-v3")
    compiled(venv / f"pkg/linear_algebra{SUFFIX}", "x86-64-v3")
    venv.install("pkg", init="")
    only(venv.scan(cpu="nehalem"), "error", "cpu-too-old")


@pytest.mark.parametrize(("asks", "expected"), [("", [("error", "cpu-too-old")]), (CPUID, [])])
def test_a_linked_library_counts_unless_its_user_asks_the_processor(venv, asks, expected):
    kernels = compiled(venv / "pkg/libkernels.so", "x86-64-v3", work(range(12)), ["-Wl,-soname,libkernels.so"])
    package(
        venv, "x86-64", f"void work0(); void use(void) {{ work0(); }}\n{asks}", flags=[kernels, "-Wl,-rpath,$ORIGIN"]
    )
    assert verdicts(venv.scan(cpu="nehalem")) == expected


def test_glibc_takes_the_build_of_a_library_that_suits_the_processor(venv):
    soname = ["-Wl,-soname,libkernels.so"]
    compiled(venv / "pkg/glibc-hwcaps/x86-64-v3/libkernels.so", "x86-64-v3", flags=soname)
    baseline = compiled(venv / "pkg/libkernels.so", "x86-64", flags=soname)
    package(venv, "x86-64", "void work0(); void use(void) { work0(); }\n", flags=[baseline, "-Wl,-rpath,$ORIGIN"])
    assert import_on("Nehalem", venv, "pkg") is None
    assert verdicts(venv.scan(cpu="nehalem")) == []
    baseline.unlink()
    venv.install("pkg", init="from . import _ext")
    assert import_on("Haswell", venv, "pkg") is None
    assert verdicts(venv.scan(cpu="haswell")) == []
    assert "libkernels.so: cannot open" in import_on("Nehalem", venv, "pkg")
    assert [one.missing for one in venv.scan(cpu="nehalem").findings if one.severity == "error"] == [["libkernels.so"]]


def test_the_note_by_which_glibc_refuses_a_file(venv):
    package(venv, "x86-64", "", flags=["-Wl,-z,x86-64-v3"])
    error = import_on("Nehalem", venv, "pkg")
    assert "ISA level is lower than required" in error
    assert "ELF note" in detail(only(venv.scan(cpu="nehalem"), "error", "cpu-too-old"), "found")
    assert run("explain", venv.path, stdin=error).out.startswith("error[cpu-too-old]: pkg 1.0")


@pytest.mark.parametrize(("march", "expected"), [("haswell", [("error", "cpu-too-old")]), ("x86-64", [])])
def test_a_windows_library(tmp_path, march, expected):
    (tmp_path / "a.c").write_text("int _fltused;" + work(range(12)))
    dll = build_pe(
        tmp_path / "a.dll", tmp_path / "a.c", "/export:work0", "/opt:noref", compile_flags=["-O2", f"-march={march}"]
    )
    assert verdicts(envaudit.scan(dll, cpu="nehalem")) == expected


@pytest.mark.parametrize(("march", "expected"), [("haswell", [("error", "cpu-too-old")]), ("penryn", [])])
def test_a_macos_library(tmp_path, march, expected):
    (tmp_path / "a.c").write_text(work(range(12)))
    dylib = build_macho(tmp_path / "liba.dylib", tmp_path / "a.c", "-O2", f"-mcpu={march}")
    assert verdicts(envaudit.scan(dylib, cpu="nehalem")) == expected


def test_a_build_for_older_processors_is_offered_and_then_serves(venv):
    package(venv, "x86-64-v3", name="polars-runtime-32")
    assert "polars-runtime-compat==1.0" in commands(only(venv.scan(cpu="nehalem"), "error", "cpu-too-old"))[0]
    package(venv, "x86-64", name="polars-runtime-compat")
    assert verdicts(venv.scan(cpu="nehalem")) == []
    assert only(venv.scan(cpu="kvm64"), "error", "cpu-too-old").package.name == "polars-runtime-compat"


def test_fix_finds_a_version_that_runs(venv, index):
    for version, march in (("1.0", "x86-64"), ("1.1", "x86-64-v3"), ("1.2", "x86-64-v3")):
        index.publish(
            "pkg", version, lambda into, march=march: compiled(into / f"_ext{SUFFIX}", march), "from . import _ext"
        )
    install(venv, "pkg==1.1")
    follow_plan(venv.path, "--cpu", "nehalem")
    assert import_on("Nehalem", venv, "pkg") is None


def test_the_configuration_names_a_processor_and_the_option_wins(venv, tmp_path):
    package(venv, "x86-64-v3")
    (tmp_path / "envaudit.toml").write_text('cpu = "Ivy Bridge"')
    assert (run("scan", venv.path).status, run("scan", venv.path, "--cpu", "X86_64_V3").status) == (1, 0)
    (tmp_path / "envaudit.toml").write_text('cpu = "haswel"')
    assert "did you mean 'haswell'?" in complaint("scan", venv.path)


def test_a_target_of_another_architecture_says_that_the_processor_was_not_used(tmp_path):
    report = envaudit.scan(library(tmp_path / "liba.so", arch="aarch64"), cpu="haswell")
    assert any("the processor haswell" in line for line in report.targets[0].unchecked)


def test_the_table_agrees_with_gcc():
    compared = 0
    for cpu in known_cpus():
        command = [tool("gcc"), f"-march={cpu.name}", "-dM", "-E", "-xc", "/dev/null"]
        if macros := subprocess.run(command, capture_output=True, text=True, check=False).stdout:
            assert cpu.extensions == {one for one in Extension if f"__{one.name}__" in macros}, cpu.name
            compared += 1
    assert compared > 50


@pytest.mark.parametrize(
    "model",
    [
        "qemu64",
        "kvm64",
        "core2duo",
        "Conroe",
        "Penryn",
        "phenom",
        "Opteron_G1",
        "Opteron_G2",
        "Opteron_G3",
        "Opteron_G4",
        "Opteron_G5",
        "Denverton",
        "Snowridge",
        "EPYC",
        "EPYC-IBPB",
        "EPYC-Rome",
        "EPYC-Milan",
        "Haswell-noTSX-IBRS",
        "Skylake-Client-v3",
    ],
)
def test_the_table_agrees_with_qemu(model, tmp_path):
    has = parse_cpu(model).extensions
    tests = (
        f'!__builtin_cpu_supports("{one.name.lower().replace("_", ".")}") != {int(one not in has)}' for one in Extension
    )
    source = f"int main(void) {{ return {' || '.join(tests)}; }}"
    subprocess.run([tool("gcc"), "-xc", "-", "-o", tmp_path / "ask"], input=source, text=True, check=True)
    assert run_on(model, tmp_path / "ask") is None


def test_linuxs_list_of_flags(tmp_path):
    (tmp_path / "x86").write_text(
        "processor\t: 0\nflags\t\t: fpu sse2 ssse3 sse4_1 popcnt avx512_bf16\nvmx flags\t: avx\n"
    )
    (tmp_path / "arm").write_text("processor\t: 0\nFeatures\t: fp asimd\n")
    assert [extensions_in_cpuinfo(str(tmp_path / name)) for name in ("x86", "arm", "absent")] == [V2, None, None]
