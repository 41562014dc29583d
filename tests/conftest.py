import os

import pytest
from hypothesis import HealthCheck, settings

from envaudit._sources.host import host_platform
from tests.support.environments import Conda, Venv

pytest.register_assert_rewrite("tests.support.reports")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def build_machine(tmp_path_factory):
    os.environ["BUILD_MACHINE"] = str(tmp_path_factory.mktemp("build-machine"))


@pytest.fixture(autouse=True)
def clean_surroundings(tmp_path, monkeypatch):
    for name in ("LD_LIBRARY_PATH", "LD_PRELOAD", "VIRTUAL_ENV", "CONDA_PREFIX", "NO_COLOR", "ENVAUDIT_DEBUG"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def glibc_host():
    if host_platform().libc != "glibc":
        pytest.skip("this test needs a Linux host with glibc")


@pytest.fixture
def venv(tmp_path, glibc_host):
    return Venv(tmp_path / "venv")


@pytest.fixture
def conda(tmp_path, glibc_host):
    return Conda(tmp_path / "prefix")
