"""The user's own index settings reach uv."""

import os
from pathlib import Path

import pytest

from envaudit._index.programs import IndexUnavailable
from envaudit._index.settings import IndexSettings, index_settings
from envaudit._index.wheel_platform import wheel_platform
from envaudit._model.platform import PLATFORMS
from tests.support.commands import run
from tests.support.wheels import install, steps

CLEAN = "[global]\nindex-url = https://one.example/simple\n[install]\nextra-index-url =\n  https://two.example\n  https://three.example\n"


@pytest.fixture
def pip_conf(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("UV_", "PIP_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    return tmp_path / "pip.conf"


@pytest.mark.parametrize(
    "text", [CLEAN, "\ufeff" + CLEAN.replace("\n", "\r\n"), CLEAN.replace("index-url", "Index_URL")]
)
def test_pips_file(pip_conf, text):
    pip_conf.write_bytes(text.encode())
    variables = index_settings().variables
    assert variables["UV_DEFAULT_INDEX"] == "https://one.example/simple"
    assert variables["UV_INDEX"] == "https://two.example https://three.example"


def test_a_variable_wins_over_the_file_and_uvs_own_settings_over_both(pip_conf, monkeypatch):
    pip_conf.write_text(CLEAN)
    monkeypatch.setenv("PIP_INDEX_URL", "https://four.example")
    assert index_settings().variables["UV_DEFAULT_INDEX"] == "https://four.example"
    Path("pyproject.toml").write_text('[[tool.uv.index]]\nurl = "https://five.example"\n')
    assert index_settings() == IndexSettings()


def test_a_projects_sources(pip_conf, tmp_path):
    Path("pyproject.toml").write_text(
        '[[tool.poetry.source]]\nname = "ours"\nurl = "https://one.example"\npriority = "primary"\n'
    )
    assert index_settings(tmp_path).variables == {"UV_DEFAULT_INDEX": "https://one.example"}


def test_a_broken_file_is_named_without_its_text(pip_conf):
    pip_conf.write_text("index-url = https://me:secret@one.example\n")
    with pytest.raises(IndexUnavailable, match=r"pip.conf is not valid") as raised:
        index_settings()
    assert "secret" not in str(raised.value)


def test_a_plan_comes_from_pips_index(index, venv, monkeypatch):
    index.native("codec", "1.0", calls=["forgotten"])
    index.native("codec", "1.1")
    install(venv, "codec==1.0")
    monkeypatch.delenv("UV_CONFIG_FILE")
    Path("uv.toml").unlink()
    done = run("fix", venv.path, "--format", "json")
    assert steps(done.json) == [("install", ["codec==1.1"], True)]
    assert "which uv does not read" in done.json["notes"][0]
    assert run("fix", venv.path, "--apply", "--yes").status == 0


@pytest.mark.parametrize(("glibc", "level"), [((2, 26), 17), ((2, 30), 28), ((2, 36), 36), ((2, 99), 40), (None, 28)])
def test_wheels_are_never_chosen_for_a_newer_glibc(glibc, level):
    assert wheel_platform(PLATFORMS["linux-x86_64"], "3.11", glibc).triple == f"x86_64-manylinux_2_{level}"
