"""The search for plain text that comes before an ignore's globs must never lose a match."""

from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from envaudit._config.ignores import Ignore, apply_ignores
from envaudit._model.report import PackageId

FINDINGS = [
    SimpleNamespace(rule="missing-library", package=PackageId("My_Pkg", "1"), files=["a/b/x.so"], missing=["libz.so"]),
    SimpleNamespace(rule="missing-symbol", package=None, files=["b/y.so"], missing=["_ZN4dali5startEv"]),
]


def globs(*choices):
    return st.lists(st.sampled_from([*choices, "*", "other"]), max_size=2)


@given(
    globs("MISSING-*", "missing-symbol"),
    globs("my.pkg", "M?_*", "[lm]y-pkg"),
    globs("b/*.so", "[xy].so", "a/?/x.so"),
    globs("lib[yz].so", "dali::start", "dali::*()", "_ZN4dali*"),
)
def test_an_ignore_hides_just_what_it_covers(rules, packages, paths, missing):
    ignore = Ignore(place="", rules=rules, packages=packages, paths=paths, missing=missing)
    assert apply_ignores(FINDINGS, [ignore])[0] == [finding for finding in FINDINGS if not ignore.covers(finding)]
