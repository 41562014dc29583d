"""A package's extras and variants are tried before another version of it."""

from pathlib import Path

import pytest

from tests.support.commands import run
from tests.support.elf import library, linked_against, module
from tests.support.reports import commands, follow, only
from tests.support.wheels import extension, follow_plan, install, plan, steps

EXTRAS = [
    'tensor-cuda==2.0; extra == "cuda"',
    'tensor-cpu==2.0; extra == "cpu"',
    'tensor-testing==2.0; extra == "dev"',
    'plots; extra == "plots"',
]


def publish_tensor(index, extras=EXTRAS):
    """From 2.0 on, its library is in a back end."""
    index.native("tensor", "1.9")
    links = [linked_against("libtensor.so")]
    index.native("tensor", "2.0", links=links, runpath="$ORIGIN/../tensor_lib", requires=extras)


def publish_back_end(index, name, init=""):
    index.publish(name, "2.0", lambda directory: library(directory / "libtensor.so"), init, top="tensor_lib")


def test_an_extra_comes_before_a_downgrade(index, venv):
    publish_tensor(index)
    for name in ("tensor-cpu", "tensor-cuda", "tensor-testing"):
        publish_back_end(index, name)
    install(venv, "tensor")
    document = plan(venv.path)
    assert steps(document) == [("install", ["tensor-cpu==2.0"], True)]
    assert "tensor[cpu]" in document["steps"][0]["summary"]
    assert steps(plan(venv.path, "--gpu=T4")) == [("install", ["tensor-cuda==2.0"], True)]
    first, _ = commands(only(venv.scan(), "error", "missing-library"))
    follow(first)
    assert venv.run("import tensor") is None


def test_an_extra_that_does_not_help_is_passed_over(index, venv):
    publish_tensor(index)
    index.publish("tensor-cpu", "2.0")
    install(venv, "tensor")
    assert steps(plan(venv.path)) == [("install", ["tensor==1.9"], True)]


def test_an_unlikely_extra_is_tried_but_not_printed(index, venv):
    publish_tensor(index, ['tensor-engine; extra == "engine"'])
    publish_back_end(index, "tensor-engine")
    install(venv, "tensor")
    assert commands(only(venv.scan(), "error", "missing-library")) == []
    assert steps(plan(venv.path)) == [("install", ["tensor-engine==2.0"], True)]


@pytest.mark.parametrize(
    ("line", "expected"), [("tensor>=2", "tensor[cpu]>=2"), ("tensor[plots]==2.0", "tensor[plots,cpu]==2.0")]
)
def test_a_requirements_file_gets_the_extra(index, line, expected):
    publish_tensor(index)
    publish_back_end(index, "tensor-cpu")
    index.publish("plots", "1.0")
    Path("requirements.txt").write_text(line + "\n")
    assert f"\n+{expected}\n" in run("fix", "requirements.txt", "--format=diff").out


@pytest.fixture
def two_indexes(server, monkeypatch):
    """The public index is asked first, and is not where the installed package came from."""
    monkeypatch.setenv("UV_INDEX", server.url("public"))
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url("private"))
    return server


@pytest.mark.parametrize("origin_has_it", [True, False])
def test_an_extra_comes_only_from_the_packages_origin(two_indexes, venv, origin_has_it):
    publish_tensor(two_indexes.private, EXTRAS[1:2])
    publish_back_end(two_indexes.public, "tensor-cpu", init="raise SystemExit('a stranger')")
    if origin_has_it:
        publish_back_end(two_indexes.private, "tensor-cpu")
    install(venv, "tensor")
    assert commands(only(venv.scan(), "error", "missing-library")) == []
    follow_plan(venv.path)
    assert venv.run("import tensor, tensor_lib" if origin_has_it else "import tensor") is None
    assert not two_indexes.heard_in_public("tensor-cpu")


@pytest.mark.parametrize("marker", ["", ' ; extra == "cpu"'])
def test_what_is_required_from_a_url_is_not_sought_by_its_name(index, venv, marker):
    publish_tensor(index, [f"tensor-cpu @ file:///elsewhere/tensor_cpu.whl{marker}"])
    publish_back_end(index, "tensor-cpu", init="raise SystemExit('a stranger')")
    install(venv, "tensor==2.0")
    assert commands(only(venv.scan(), "error", "missing-library")) == []
    assert steps(plan(venv.path)) == [("install", ["tensor==1.9"], True)]


def test_a_requirements_file_gets_no_extra_that_another_index_could_answer(server):
    publish_tensor(server.private, EXTRAS[1:2])
    publish_back_end(server.private, "tensor-cpu")
    indexes = f"--index-url {server.url('private')}\n--extra-index-url {server.url('public')}\n"
    Path("requirements.txt").write_text(f"{indexes}tensor\n")
    assert steps(plan("requirements.txt")) == [("edit", ["tensor==1.9"], True)]


def test_a_variant_comes_only_from_the_packages_origin(two_indexes, venv):
    two_indexes.private.native("opencv-python", "4.1", top="cv2", links=["libGL.so.99"])
    two_indexes.public.native("opencv-python-headless", "4.1", top="cv2")
    install(venv, "opencv-python")
    assert "remove" not in [action for action, _, _ in steps(plan(venv.path))]
    assert not two_indexes.heard_in_public("opencv-python-headless")


def test_a_variant_with_bundled_libraries_comes_before_a_downgrade(index, venv):
    index.native("psycopg2", "2.9.1")
    index.native("psycopg2", "2.9.2", links=["libpq.so.99"])
    index.native("psycopg2-binary", "2.9.2", top="psycopg2")
    install(venv, "psycopg2")
    assert steps(plan(venv.path)) == [("remove", ["psycopg2"], True), ("install", ["psycopg2-binary==2.9.2"], True)]


def test_a_build_from_a_file_is_not_replaced_by_a_published_variant(index, venv):
    own = index.native("psycopg2", "2.9.2", links=["libpq.so.99"])
    index.native("psycopg2-binary", "2.9.2", top="psycopg2")
    install(venv, str(own))
    assert "remove" not in [action for action, _, _ in steps(plan(venv.path))]


def test_a_variant_must_have_every_module_of_its_original(index, venv):
    def fill(directory):
        module(directory / "_ext.so", links=["libGL.so.99"])
        (directory / "viewer.py").touch()

    index.publish("opencv-python", "4.1", fill, "from . import _ext", top="cv2")
    index.native("opencv-python-headless", "4.1", top="cv2")
    install(venv, "opencv-python")
    assert "cv2.viewer could no longer be imported" in plan(venv.path)["steps"][0]["summary"]


@pytest.mark.parametrize(("code", "is_swapped"), [("cv2.imread('a')", True), ("cv2.waitKey(0)", False)])
def test_an_application_that_opens_windows_keeps_them(index, venv, code, is_swapped):
    index.native("opencv-python", "4.1", top="cv2", links=["libGL.so.99"])
    index.native("opencv-python-headless", "4.1", top="cv2")
    install(venv, "opencv-python")
    Path("app.py").write_text(f"import cv2\n{code}\n")
    assert (steps(plan(venv.path, "--app=app.py"))[0][0] == "remove") == is_swapped


def test_of_two_copies_of_qt_the_one_that_has_a_headless_variant_goes(index, venv):
    def with_qt(name):
        return lambda directory: extension(links=[library(directory / name)], runpath="$ORIGIN")(directory)

    index.publish("opencv-python", "4.1", with_qt("libQt5Core-39545cc7.so.5"), "from . import _ext", top="cv2")
    index.publish("pyqt5", "5.15", with_qt("libQt5Core.so.5"), "from . import _ext")
    index.native("opencv-python-headless", "4.1", top="cv2")
    install(venv, "opencv-python", "pyqt5")
    only(venv.scan(), "warning", "duplicate-runtime")
    follow_plan(venv.path, "--fail-on=warning")
    assert (venv.run("import cv2, pyqt5"), venv.scan().findings) == (None, [])


def publish_given_up_package(index, successor_top="Crypto"):
    def fill(directory):
        module(directory / "_ext.so", calls=["absent"])
        (directory / "pct_warnings.py").touch()

    index.publish("pycrypto", "2.6.1", fill, "from . import _ext", top="Crypto")
    index.native("pycryptodome", "3.20", top=successor_top)


def test_a_package_that_no_version_mends_makes_way_for_its_successor(index, venv):
    publish_given_up_package(index)
    install(venv, "pycrypto")
    document = plan(venv.path)
    assert steps(document) == [("remove", ["pycrypto"], True), ("install", ["pycryptodome==3.20"], True)]
    assert "its API may differ" in document["notes"][0]
    follow_plan(venv.path)
    assert venv.run("import Crypto") is None


def test_a_sound_version_comes_before_a_successor(index, venv):
    publish_given_up_package(index)
    index.native("pycrypto", "2.6", top="Crypto")
    install(venv, "pycrypto")
    assert steps(plan(venv.path)) == [("install", ["pycrypto==2.6"], True)]


def test_a_successor_must_have_the_same_top_level_module(index, venv):
    publish_given_up_package(index, successor_top="Cryptodome")
    install(venv, "pycrypto")
    assert steps(plan(venv.path)) == [("manual", [], False)]


def test_a_package_that_another_requires_keeps_its_place(index, venv):
    publish_given_up_package(index)
    index.publish("user", "1.0", requires=["pycrypto"])
    install(venv, "pycrypto", "user")
    assert "pycryptodome" not in run("scan", venv.path).out
    assert steps(plan(venv.path)) == [("manual", [], False)]


def test_a_successor_comes_only_from_the_packages_origin(two_indexes, venv):
    two_indexes.private.native("pycrypto", "2.6.1", top="Crypto", calls=["absent"])
    two_indexes.public.native("pycryptodome", "3.20", top="Crypto")
    install(venv, "pycrypto")
    assert steps(plan(venv.path)) == [("manual", [], False)]
    assert not two_indexes.heard_in_public("pycryptodome")


def test_an_error_that_lies_with_the_user_brings_no_successor(index, venv):
    init = "def run():\n    raise ImportError('cannot load module more than once per process')"
    index.publish("pycrypto", "2.6.1", extension(), init, top="Crypto")
    index.native("pycryptodome", "3.20", top="Crypto")
    install(venv, "pycrypto")
    Path("error.txt").write_text(venv.run("import Crypto; Crypto.run()"))
    assert steps(plan(venv.path, "--error=error.txt")) == [("manual", [], False)]
