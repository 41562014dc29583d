"""Scans of generated environments, and of ones ten times as large: python -m benchmarks.scaling"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.measure import ENVAUDIT, compare, print_table
from sample_envs.virtualenv import make_linux_venv, record
from tests.support.elf import library, module

MAX_GROWTH = 12
# Each package is a copy of these files. Only the run path, the soname and the need carry its number.
PLACEHOLDER = "00000"


def compile_templates(folder: Path) -> dict[str, bytes]:
    names = [f"core_function_{number}" for number in range(100)]
    soname = f"libcore{PLACEHOLDER}.so"
    core = library(folder / "core", soname=soname, defines=names)
    old = library(folder / "old", soname=soname, defines=names[:50])
    native = module(folder / "_native.so", links=[core], calls=names, runpath=f"$ORIGIN/../base{PLACEHOLDER}")
    return {"core": core.read_bytes(), "old": old.read_bytes(), "module": native.read_bytes()}


# What becomes of the library that each module needs.
STATES: dict[str, Callable[[dict[str, bytes]], bytes | None]] = {
    "healthy": lambda templates: templates["core"],
    "symbols missing": lambda templates: templates["old"],
    "libraries missing": lambda templates: None,
    "libraries cut off": lambda templates: templates["core"][:200],
}


def generate(folder: Path, packages: int, native: bytes, core: bytes | None) -> Path:
    """Pairs of packages: one with a module, and one with the library that it needs."""
    site = make_linux_venv(folder)
    for number in (f"{count:05}" for count in range(packages // 2)):
        contents = (
            (f"base{number}", f"libcore{number}.so", core, "", []),
            (f"user{number}", "_native.so", native, "from . import _native\n", [f"base{number}"]),
        )
        for name, file, data, source, requires in contents:
            (site / name).mkdir()
            (site / name / "__init__.py").write_text(source)
            if data:
                (site / name / file).write_bytes(data.replace(PLACEHOLDER.encode(), number.encode()))
            record(site, name, "1.0", [site / name], requires)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--packages", type=int, default=200, help="in the smaller environment")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    sizes, rows, growths = (options.packages, options.packages * 10), [], []
    with tempfile.TemporaryDirectory() as scratch:
        templates = compile_templates(Path(scratch))
        for state, core in STATES.items():
            folders = [
                generate(Path(scratch, state, str(size)), size, templates["module"], core(templates)) for size in sizes
            ]
            small, large = compare([[*ENVAUDIT, "scan", folder] for folder in folders], options.rounds)
            growths += [large.cpu / small.cpu, large.megabytes / small.megabytes]
            costs = [f"{cost.cpu:.2f} s, {cost.megabytes:.0f} MB" for cost in (small, large)]
            rows.append([state, *costs, *(f"{growth:.1f}" for growth in growths[-2:])])
    print_table(["State", *(f"{size} packages" for size in sizes), "Time ratio", "Memory ratio"], rows)
    if max(growths) > MAX_GROWTH:
        sys.exit(f"ten times the packages took more than {MAX_GROWTH} times as much")


if __name__ == "__main__":
    main()
