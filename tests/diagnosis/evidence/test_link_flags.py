from tests.support.commands import run
from tests.support.macho import dylib


def test_apples_linker_is_given_a_versioned_library_by_its_path(tmp_path):
    dylib(tmp_path / "app/libcore.1.dylib", defines=["run"])
    done = run("explain", "app", "--format", "json", stdin='"_run", referenced from:')
    assert done.json["errors"][0]["fix"] == "link with app/libcore.1.dylib"
