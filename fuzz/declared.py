"""Harnesses for the readers of requirements files and locks, with the inputs that they start from."""

import tempfile
from contextlib import suppress
from pathlib import Path

from envaudit._declared.destination import Destination
from envaudit._declared.reading import READERS
from envaudit._declared.records import Requirements
from envaudit._declared.wishes import Wishes
from envaudit._model.declaration import Format
from envaudit._model.errors import EnvauditError
from envaudit._model.platform import PLATFORMS

MACHINE = Destination("the machine", PLATFORMS["linux-x86_64"], (3, 12), system_release=(2, 26))
WHEEL, DIGEST = "a-1.0-cp312-abi3-manylinux_2_28_x86_64.whl", "ab" * 32
PROJECT = """[project]
name = "app"
requires-python = ">=3.9"
dependencies = ["a[x]>=1; os_name == 'posix'", "b @ https://example.org/b-1-py3-none-any.whl"]
optional-dependencies = {all = ["app[more]"], more = ["c"]}
[dependency-groups]
dev = [{include-group = "more"}, "d"]
[tool.uv.sources]
a = [{index = "own", extra = "more", marker = "os_name == 'nt'"}]
c = {git = "https://example.org/c"}
[tool.poetry.dependencies]
a = [{version = "^1.0", python = "~3.12 || >=3.13", platform = "linux", extras = ["x"]}]
"""
SEEDS = {
    Format.REQUIREMENTS: f"""# a comment
-i https://example.org/simple --pre -f 'a b'
--only-binary :all:
a[x]==1.0 ; python_version < "3.13" \\
    --hash=sha256:{DIGEST}
-e .[more]
-e git+https://example.org/b@main#egg=b
https://example.org/{WHEEL}
-c requirements
""",
    Format.PYPROJECT: PROJECT,
    Format.PYLOCK: f"""lock-version = "1.0"
created-by = "a"
environments = ["os_name == 'posix'"]
extras = ["more"]
[[packages]]
name = "a"
marker = "'more' in extras"
wheels = [{{url = "https://example.org/{WHEEL}", hashes = {{sha256 = "{DIGEST}"}}}}]
[[packages]]
name = "b"
archive = {{path = "b-1-py3-none-any.whl", hashes = {{sha256 = "{DIGEST}"}}}}
""",
    Format.UV_LOCK: f"""version = 1
requires-python = ">=3.9"
supported-markers = ["os_name == 'posix'"]
[[package]]
name = "app"
source = {{editable = "."}}
dependencies = [{{name = "a", version = "1.0", extra = ["x"], marker = "extra != 'extra-3-app-more'"}}]
optional-dependencies = {{more = [{{name = "a"}}]}}
[[package]]
name = "a"
version = "1.0"
source = {{registry = "wheels"}}
wheels = [{{path = "{WHEEL}"}}, {{url = "https://example.org/a-1.0-py2-none-win32.whl", hash = "sha256:{DIGEST}"}}]
""",
    Format.POETRY_LOCK: f"""[[package]]
name = "a"
version = "1.0"
python-versions = ">=3.8,!=3.9.*"
markers = {{main = "extra == 'more'"}}
files = [{{file = "{WHEEL}", hash = "sha256:{DIGEST}"}}]
dependencies = {{a = {{version = "~1", optional = true, markers = "extra == 'x'"}}}}
extras = {{x = ["a (>=1)"]}}
source = {{type = "legacy", url = "https://example.org/simple"}}
[metadata]
python-versions = "^3.9"
""",
}


def declared_file(data: bytes) -> None:
    """The first byte chooses the format."""
    kind = list(Format)[data[0] % len(Format)] if data else Format.REQUIREMENTS
    with tempfile.TemporaryDirectory() as folder, suppress(EnvauditError):
        Path(folder, "pyproject.toml").write_text(PROJECT, encoding="utf-8")
        Path(folder, kind).write_bytes(data[1:])
        declared = READERS[kind](str(Path(folder, kind)))
        extras = sorted(declared.optional)
        if isinstance(declared, Requirements):
            wishes = Wishes(declared, extras, MACHINE)
            _ = [wishes.pins(one.key) for one in wishes.wanted]
            return
        for package in declared.packages_for(MACHINE, extras):
            _ = MACHINE.best_wheel(package.wheels) or MACHINE.why_none_fits(package.wheels)


def write_declared_files(folder: Path) -> None:
    for number, kind in enumerate(Format):
        (folder / kind).write_bytes(bytes([number]) + SEEDS[kind].encode())
