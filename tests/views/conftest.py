import pytest

from envaudit._sources.host import host_platform
from sample_envs import underlinked


@pytest.fixture(scope="session")
def dali(tmp_path_factory):
    """An operator that needs `dali::start_index` from a library that it does not link. Tests must not change it."""
    if host_platform().libc != "glibc":
        pytest.skip("this test needs a Linux host with glibc")
    return underlinked.build(tmp_path_factory.mktemp("dali"))
