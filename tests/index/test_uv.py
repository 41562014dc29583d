import pytest

from envaudit._index.configuration import uv_configuration
from envaudit._index.programs import IndexUnavailable
from envaudit._index.releases import Question
from envaudit._index.settings import index_settings
from envaudit._index.uv import Uv
from envaudit._index.wheel_platform import WheelPlatform


@pytest.mark.parametrize("line", ["codec==1\n.", "-e .", "./codec", "codec @ file:///codec", "codec.tar.gz"])
def test_only_plain_requirements_reach_uv(index, tmp_path, line):
    uv = Uv(WheelPlatform("linux", "3.11"), index_settings(), tmp_path)
    for ask in (lambda: uv.resolve(Question(requirements=[line])), lambda: uv.fetch([line])):
        with pytest.raises(IndexUnavailable, match="is no requirement"):
            ask()


@pytest.mark.parametrize(
    ("name", "text"),
    [("uv.toml", "[pip]\nno-binary = ['trap']\n"), ("pyproject.toml", "[tool.uv.pip]\nno-binary = ['trap']\n")],
)
def test_a_projects_settings_cannot_have_uv_build_a_package(index, tmp_path, monkeypatch, name, text):
    was_built = index.source("trap", "1.0")
    project = tmp_path / "project"
    project.mkdir()
    (project / name).write_text(text + "no-index = true\nfind-links = ['../index']\n")
    monkeypatch.delenv("UV_CONFIG_FILE")
    uv = Uv(WheelPlatform("linux", "3.11"), index_settings(project), tmp_path, project)

    assert uv.resolve(Question(requirements=["trap"])) is None
    (listed,) = uv.resolve(Question(requirements=["trap"], admits_sources=True))
    assert listed.sdist.name == "trap-1.0.tar.gz"
    assert not was_built.exists()


def test_the_nearest_settings_win_and_only_the_user_moves_the_cache(tmp_path, monkeypatch):
    monkeypatch.delenv("UV_CONFIG_FILE", raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    for folder in ("uv", "project"):
        (tmp_path / folder).mkdir()
        index = f"[[index]]\nname = 'own'\nurl = 'https://{folder}.example'"
        (tmp_path / folder / "uv.toml").write_text(f"cache-dir = 'cache'\nfind-links = ['wheels']\n{index}")

    assert uv_configuration(tmp_path / "project") == {
        "cache-dir": str(tmp_path / "uv/cache"),
        "find-links": [str(tmp_path / "project/wheels"), str(tmp_path / "uv/wheels")],
        "index": [{"name": "own", "url": "https://project.example"}],
    }
