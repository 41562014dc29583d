import pytest

from envaudit._sources.host import host_platform
from tests.support.elf import library, module
from tests.support.environments import SUFFIX, Venv


@pytest.fixture(scope="session")
def stocked(tmp_path_factory):
    """A healthy environment that breaks every example policy. Tests must not change it."""
    if host_platform().libc != "glibc":
        pytest.skip("this test needs a Linux host with glibc")
    venv = Venv(tmp_path_factory.mktemp("stocked") / ".venv")
    ssl = library(venv / "db_client.libs/libssl-1a2b3c4d.so.1.1", defines=["SSL_new", "_ZN4acme4openEi"])
    outside = library(venv.path.parent / "opt/libsite.so.1", versions={"GLIBC_2.30": ["recent"]})
    for name in ("_db", "_pool"):
        runpath = f"$ORIGIN/../db_client.libs:{outside.parent}"
        module(venv / f"db_client/{name}{SUFFIX}", links=[ssl, outside], calls=["SSL_new", "recent"], runpath=runpath)
    library(venv / "db_client.libs/libgomp-11111111.so.1")
    venv.install("db-client", "2.30", init="from . import _db")
    for name in ("libgomp-22222222.so.1", "libomp.so", "libcudart.so.12"):
        library(venv / f"torch/lib/{name}")
    venv.install("torch", "2.6.0", init="")
    venv.install("torchaudio", "2.5.1", init="")
    return venv
