"""Our short cut through requirements, against the packaging library."""

import importlib.metadata

from packaging.markers import Marker
from packaging.requirements import Requirement

from envaudit._model.package import normalise
from envaudit._scanners.python.requirement_text import read_requirement

SHAPES = ["A_b.c (>=1.0, <2) ; extra == 'x'", "a[b,c]~=1.2", "a @ file:///a.whl", "a==1.*,!=1.2rc1", "a===odd", "a"]


def test_requirements_read_as_packaging_reads_them():
    installed = [text for found in importlib.metadata.distributions() for text in found.requires or ()]
    assert len(installed) > 50
    for text in SHAPES + installed:
        ours, theirs = read_requirement(text), Requirement(text)
        assert (ours.name, ours.specifier) == (normalise(theirs.name), str(theirs.specifier))
        assert (Marker(ours.marker) if ours.marker else None) == theirs.marker


def test_what_is_no_requirement_is_left_out():
    assert [read_requirement(text) for text in ("", "==1", "a (>=1", "a b")] == [None] * 4
