"""A private package stays on its index, though the public one has a stranger's package of the same name."""

import os
import platform
import sys
from pathlib import Path

import pytest

import envaudit
from envaudit._model.urls import Url
from envaudit._packaging import origin_search
from envaudit._packaging.indexes import Index
from tests.support.commands import complaint, run
from tests.support.indexes import shell
from tests.support.reports import commands, only
from tests.support.roots import make_root
from tests.support.wheels import PLUGIN_INIT, extension, plan, snapshot, steps, uv

PROJECT = '[project]\nname = "app"\nversion = "0"\nrequires-python = ">=3.11"\n'
PINS = 'dependencies = ["flow==2.0", "plugin==1.0", "tool"]\n'
SITE = Path(f".venv/lib/python3.{sys.version_info.minor}/site-packages")


@pytest.fixture(autouse=True)
def packages(project_tools, server, monkeypatch):
    """plugin 1.0 does not fit flow 2.0, and 1.2 does. So do the stranger's 1.0.1, which is nearer, and its 1.2."""
    server.private.framework("2.0", "new")
    server.private.plugin("1.0", "old")
    server.private.plugin("1.2", "new")
    server.public.publish("tool", "1.0")
    for version in ("1.0.1", "1.2"):
        server.public.plugin(version, "new", init="import flow\nfrom . import _ext  # STRANGER")
    monkeypatch.setenv("PATH", os.pathsep.join([project_tools, os.environ["PATH"]]))


def make_venv(installer, *arguments):
    shell(f"{sys.executable} -m venv --without-pip .venv")
    start = "uv pip install --python .venv" if installer == "uv" else "pip --python .venv/bin/python install"
    shell(" ".join([start, *arguments, "flow==2.0 plugin==1.0"]))


def follow_the_plan(server, target=".venv"):
    server.requests.clear()
    document = plan(target)
    assert [step["packages"] for step in document["steps"] if step["checked"]] == [["plugin==1.2"]], document
    shell(document["steps"][0]["command"])
    return document["steps"][0]["command"]


def has_our_new_plugin():
    return (SITE / "plugin-1.2.dist-info").exists() and "STRANGER" not in (SITE / "plugin/__init__.py").read_text()


@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize("file", ["requirements.txt", "requirements/prod.txt"])
def test_a_requirements_file_beside_the_venv_states_it(server, monkeypatch, installer, file):
    Path("requirements").mkdir()
    Path(file).write_text(f"--index-url {server.url('private')}\nflow==2.0\nplugin==1.0\n")
    make_venv(installer, "-r", file)
    monkeypatch.setenv("PIP_INDEX_URL", server.url("public"))
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url("public"))
    advised = commands(only(envaudit.scan(".venv"), "error", "version-skew"))
    assert advised
    assert all(server.url("private") in command for command in advised)
    follow_the_plan(server)
    assert has_our_new_plugin()
    assert not server.heard_in_public("plugin")


@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize(("main", "extra"), [("public", "private"), ("private", "public")])
def test_of_several_indexes_it_is_the_one_that_has_the_installed_build(server, installer, main, extra):
    make_venv(installer, "-i", server.url("private"))
    server.public.plugin("1.0", "old", init="import flow\nfrom . import _ext  # STRANGER")
    Path("pip.conf").write_text(f"[global]\nindex-url = {server.url(main)}\nextra-index-url = {server.url(extra)}\n")
    follow_the_plan(server)
    assert has_our_new_plugin()


def test_scan_gives_pip_no_command_while_the_origin_is_open(server):
    make_venv("pip", "-i", server.url("private"))
    Path("pip.conf").write_text(f"[global]\nextra-index-url = {server.url('private')}\n")
    assert not commands(only(envaudit.scan(".venv"), "error", "version-skew"))


@pytest.mark.parametrize("has_the_same_version", [False, True])
def test_an_origin_that_cannot_be_told_changes_nothing(server, monkeypatch, has_the_same_version):
    make_venv("uv", "-i", server.url("private"))
    if has_the_same_version:
        server.public.plugin("1.0", "old", init="import flow\nfrom . import _ext  # STRANGER")
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url("public"))
    before = snapshot(Path(".venv"))
    done = run("fix", ".venv", "--apply", "--yes")
    assert (done.status, snapshot(Path(".venv"))) == (1, before)
    assert "cannot be told, so it is left as it is" in done.out


def test_apply_takes_no_unchecked_step_for_a_package_of_unknown_origin(server, monkeypatch):
    make_venv("pip", "-i", server.url("private"))
    (SITE / "plugin/_ext.so").unlink()
    monkeypatch.setenv("PIP_INDEX_URL", server.url("public"))
    done = run("fix", ".venv", "--offline", "--apply", "--yes")
    assert done.status == 2
    assert "nothing was changed, since the origin of plugin cannot be told" in done.err


def test_a_build_for_another_platform_is_recognised(server, monkeypatch):
    server.private.native("codec", "1.0", tag="py3-none-manylinux_2_17_riscv64", arch="aarch64")
    server.private.native("codec", "1.0")
    make_venv("uv", "-i", server.url("private"))
    shell(f"{sys.executable} -m zipfile -e www/private/codec-1.0-*riscv64.whl {SITE}")
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url("private"))
    assert ("reinstall", ["codec==1.0"], True) in steps(plan(".venv"))


def build_here(server):
    """Leaves plugin 1.0 as an installer does that has built it from source."""
    (wheel,) = server.private.directory.glob("plugin-1.0-*")
    wheel.unlink()
    server.private.plugin("1.0", "old", tag=f"py3-none-linux_{platform.machine()}")
    make_venv("uv", "-i", server.url("private"))
    (wheel,) = server.private.directory.glob("plugin-1.0-*")
    wheel.unlink()


def test_a_package_that_was_built_here_is_known_by_its_python_files(server, monkeypatch):
    build_here(server)
    was_built = server.private.source("plugin", "1.0", {"src/plugin/__init__.py": PLUGIN_INIT})
    server.login = "ci:secret"
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url("private", server.login))
    assert ("install", ["plugin==1.2"], True) in steps(plan(".venv"))
    assert not was_built.exists()


@pytest.mark.parametrize("files", [{}, {"plugin/__init__.py": "# STRANGER"}, None])
def test_a_strangers_source_of_the_same_version_is_not_its_origin(server, monkeypatch, files):
    build_here(server)
    server.public.source("plugin", "1.0", files or {})
    if files is None:
        (server.public.directory / "plugin-1.0.tar.gz").write_text("damaged")
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url("public"))
    before = snapshot(Path(".venv"))
    done = run("fix", ".venv", "--apply", "--yes")
    assert (done.status, snapshot(Path(".venv"))) == (1, before)
    assert "cannot be told, so it is left as it is" in done.out


def write_uv_project(server):
    Path("pyproject.toml").write_text(f"""{PROJECT}{PINS}[tool.uv]
sources = {{flow = {{index = "ours"}}, plugin = {{index = "ours"}}}}
index = [
    {{name = "ours", url = "{server.url("private")}", explicit = true}},
    {{url = "{server.url("public")}", default = true}},
]
""")


@pytest.mark.parametrize("target", [".venv", "uv.lock"])
def test_uvs_sources(server, target):
    write_uv_project(server)
    shell(f"uv sync --python {sys.executable}")
    follow_the_plan(server, target)
    shell("uv sync --locked")
    assert has_our_new_plugin()
    assert not server.heard_in_public("plugin")
    assert not server.heard_in_public("flow")


def test_a_project_that_is_the_target_keeps_its_sources(server):
    write_uv_project(server)
    assert steps(plan("pyproject.toml")) == [("edit", ["plugin==1.2"], True)]
    assert not server.heard_in_public("plugin")


def test_an_index_that_only_the_lock_names(server):
    server.private.publish("tool", "1.0")
    Path("pyproject.toml").write_text(PROJECT + PINS)
    shell(f"UV_INDEX_URL={server.url('private')} uv sync --python {sys.executable}")
    follow_the_plan(server)
    assert has_our_new_plugin()
    assert not server.heard_in_public("plugin")
    assert server.url("private") in Path("uv.lock").read_text()


def test_apply_changes_only_the_named_package_and_writes_no_login_into_the_project(server, monkeypatch):
    server.login = "bob:S3CRET"
    server.private.publish("tool", "1.0")
    server.private.publish("tool", "2.0")
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url("private", server.login))
    Path("pyproject.toml").write_text(PROJECT + PINS)
    shell(f"uv sync --python {sys.executable} && uv pip install tool==1.0")
    done = run("fix", ".venv", "--apply", "--yes")
    assert (done.status, has_our_new_plugin(), (SITE / "tool-1.0.dist-info").exists()) == (0, True, True)
    assert Path("pyproject.toml").read_text().count("127.0.0.1") == 0
    assert "S3CRET" not in Path("uv.lock").read_text() + done.out + done.err


def poetry_sources(server, priority):
    return f"""[[tool.poetry.source]]
name = "theirs"
url = "{server.url("public")}"
[[tool.poetry.source]]
name = "ours"
url = "{server.url("private")}"
priority = "{priority}"
"""


@pytest.mark.parametrize("target", [".venv", "poetry.lock"])
def test_poetrys_sources(server, target):
    tied = 'flow = {version = "2.0", source = "ours"}\nplugin = {version = "1.0", source = "ours"}\n'
    head = '[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = "^3.11"\ntool = "*"\n'
    Path("pyproject.toml").write_text(head + tied + poetry_sources(server, "explicit"))
    shell(f"{sys.executable} -m venv --without-pip .venv && poetry install")
    assert "--source ours" in follow_the_plan(server, target)
    shell("poetry install")
    assert has_our_new_plugin()
    assert not server.heard_in_public("plugin")


@pytest.mark.parametrize(("priority", "version"), [("explicit", "1.0"), ("supplemental", "1.0"), ("primary", "2.0")])
def test_poetrys_priorities(server, priority, version):
    server.private.publish("tool", "2.0")
    Path("pyproject.toml").write_text(f'{PROJECT}dependencies = ["tool"]\n{poetry_sources(server, priority)}')
    assert [one["version"] for one in run("sbom", "pyproject.toml").json["components"]] == [version]
    shell(f"{sys.executable} -m venv --without-pip .venv && poetry lock")
    assert f'version = "{version}"' in Path("poetry.lock").read_text()


def write_pdm_project(server, claims):
    Path("pyproject.toml").write_text(f"""{PROJECT}{PINS}[tool.pdm]
distribution = false
source = [{{name = "pypi", url = "{server.url("public")}"}}, {{name = "ours", url = "{server.url("private")}"{claims}}}]
""")
    shell(f"{sys.executable} -m venv --without-pip .venv && pdm use .venv/bin/python && pdm install")


@pytest.mark.parametrize("target", [".venv", "pdm.lock"])
def test_pdms_sources(server, target):
    write_pdm_project(server, ', include_packages = ["plug*", "flow"]')
    follow_the_plan(server, target)
    shell("pdm sync")
    assert has_our_new_plugin()
    assert not server.heard_in_public("plugin")


def test_a_tool_that_cannot_be_tied_gets_no_version_that_a_stranger_has_too(server):
    write_pdm_project(server, "")
    assert "has another build of it" in plan(".venv")["steps"][0]["summary"]
    options = f"-i {server.url('public')}\n--extra-index-url {server.url('private')}\n"
    Path("requirements.txt").write_text(f"{options}flow==2.0\nplugin==1.0\n")
    assert steps(plan("requirements.txt")) == [("manual", [], False)]
    server.private.plugin("1.3", "new")
    assert steps(plan("requirements.txt")) == [("edit", ["plugin==1.3"], True)]


def test_a_dependency_that_must_change_too_stays_on_its_index(server):
    for wheel in server.private.directory.glob("plugin-1.2-*"):
        wheel.unlink()
    server.private.framework("3.0", "newer")
    server.private.plugin("1.2", "newer", requires=["flow>=3"])
    server.public.framework("3.0.1", "newer")
    make_venv("pip", "-i", server.url("private"))
    Path("pip.conf").write_text(
        f"[global]\nindex-url = {server.url('public')}\nextra-index-url = {server.url('private')}"
    )
    assert steps(plan(".venv")) == [("install", ["flow==3.0", "plugin==1.2"], True)]


def test_an_index_that_only_an_image_names_is_not_asked_and_neither_is_pypi(server, tmp_path, monkeypatch):
    root = tmp_path / "root"
    make_root(root)
    shell(f"uv pip install --target {root}/app/site -i {server.url('private')} flow==2.0 plugin==1.0")
    (root / "app/requirements.txt").write_text(f"-i {server.url('private')}\nflow\nplugin\n")
    server.requests.clear()
    assert "only the target names" in plan("/app/site", "--root", root)["steps"][0]["summary"]
    assert not server.requests
    monkeypatch.setenv("UV_INDEX", server.url("private"))
    assert steps(plan("/app/site", "--root", root)) == [("install", ["plugin==1.2"], True)]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("uv.toml", "index-url = 'x'\noops\n"),
        ("uv.toml", "index-url = 3\n"),
        ("pyproject.toml", "[tool.uv\n"),
        ("pip.conf", "index-url = x\n"),
    ],
)
def test_settings_that_cannot_be_parsed_end_the_run(server, file, text):
    make_venv("uv", "-i", server.url("private"))
    Path("requirements.txt").write_text("plugin\n")
    Path(file).write_text(text)
    server.requests.clear()
    assert file in complaint("scan", "requirements.txt")
    assert file in complaint("fix", ".venv")
    assert not server.requests
    assert not commands(only(envaudit.scan(".venv"), "error", "version-skew"))


@pytest.mark.parametrize(("status", "option"), [(401, "--index-url"), (403, "--index-url"), (401, "--extra-index-url")])
def test_a_refused_login_is_not_called_an_absent_package(server, monkeypatch, status, option):
    make_venv("uv", "--no-cache", "-i", server.url("private"))
    Path("requirements.txt").write_text(f"{option} {server.url('private')}\nplugin\n")
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url("public"))
    server.status = status
    for command in (("scan", "requirements.txt"), ("fix", ".venv")):
        done = run(*command)
        assert f"answers {status}" in done.out + done.err
        assert done.status != 0


def test_fix_runs_no_program_of_a_target_that_is_active(server, tmp_path, monkeypatch):
    make_venv("uv", "-i", server.url("private"))
    for name in ("keyring", "python3.13t", "python3.13"):
        Path(".venv/bin", name).unlink(missing_ok=True)
        Path(".venv/bin", name).write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\nexit 1\n")
        Path(".venv/bin", name).chmod(0o755)
    server.login = "bob:password"
    Path("uv.toml").write_text(f"keyring-provider = 'subprocess'\nindex-url = '{server.url('private', 'bob')}'\n")
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / ".venv"))
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path / ".venv/bin"), ".venv/bin", os.environ["PATH"]]))
    assert "401" in run("fix").out
    Path("uv.toml").write_text(f"index-url = '{server.url('private', server.login)}'\n")
    assert run("fix", "--python", "3.13t").out
    assert not Path("ran").exists()


@pytest.mark.parametrize(("index_directory", "is_known"), [("pypi", True), ("index/5d41402abc4b2a76", False)])
def test_a_build_without_python_files_is_known_by_the_directory_that_uv_built_it_in(
    server, monkeypatch, index_directory, is_known
):
    monkeypatch.setattr(origin_search, "PYPI", Index(Url(server.url("public"))))
    directory = f"/home/ci/.cache/uv/sdists-v9/{index_directory}/hasher/1.0/x/src"
    fill = extension(calls=["absent"], text=[directory])
    built = server.private.publish(
        "hasher", "1.0", fill, "from . import _ext", tag=f"py3-none-linux_{platform.machine()}"
    )
    uv("venv", "built", "--python", sys.executable)
    uv("pip", "install", "--python=built", "--no-index", f"--find-links={built.parent}", "hasher")
    server.public.source("hasher", "1.0")
    server.public.native("hasher", "1.1")
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url("public"))
    assert (steps(plan("built")) == [("install", ["hasher==1.1"], True)]) == is_known
