"""What the samples share."""

from dataclasses import dataclass
from pathlib import Path

from sample_envs.toolchain import build_elf

MODULE_SOURCE = Path(__file__).parent / "module.c"


@dataclass(frozen=True)
class Sample:
    story: str
    target: Path
    plugin: Path | None = None  # the user's own binary, for --with


def build_module(output: Path, *link_flags: object) -> Path:
    return build_elf(output, MODULE_SOURCE, *link_flags, compile_flags=[f"-DNAME={output.name.partition('.')[0]}"])
