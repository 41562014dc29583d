import pytest

from envaudit._index.programs import IndexUnavailable
from envaudit._index.settings import index_settings
from envaudit._index.uv import Question, Uv
from envaudit._index.wheel_platform import WheelPlatform


@pytest.mark.parametrize("line", ["codec==1\n.", "-e .", "./codec", "codec @ file:///codec", "codec.tar.gz"])
def test_only_plain_requirements_reach_uv(index, tmp_path, line):
    uv = Uv(WheelPlatform("linux", "3.11"), index_settings(), tmp_path)
    for ask in (lambda: uv.resolve(Question(requirements=[line])), lambda: uv.fetch([line])):
        with pytest.raises(IndexUnavailable, match="is no requirement"):
            ask()
