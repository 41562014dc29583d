"""x86-64 processors by name."""

import re

from envaudit._knowledge.location import read_table
from envaudit._model.cpu import LEVELS, Cpu, Extension
from envaudit._model.errors import EnvauditError
from envaudit._model.text import nearest

QEMU_VARIANT = re.compile(r"(?<!x8664)(?:client|notsx|ibrs|ibpb|v\d){1,3}$|v1$")  # as in Haswell-noTSX-IBRS


def parse_cpu(text: str) -> Cpu:
    """Case and punctuation do not matter. Raises EnvauditError."""
    known = {_key(cpu.name): cpu for cpu in known_cpus()}
    key = _key(text) if _key(text) in known else QEMU_VARIANT.sub("", _key(text))
    if key in known:
        return known[key]
    meant = nearest(key, known)
    hint = f"did you mean {known[meant].name!r}? " if meant else ""
    raise EnvauditError(
        f"unknown processor {text!r}; {hint}Give a level of x86-64 ({', '.join(LEVELS)}), "
        "or a name as for GCC's -march, such as haswell"
    )


def known_cpus() -> list[Cpu]:
    cpus = [Cpu(name, extensions) for name, extensions in LEVELS.items()]
    for listed, *names in read_table("processors.txt"):
        extensions = frozenset(Extension(word) for word in listed.split(",") if word != "-")
        cpus += [Cpu(name, extensions) for name in names]
    return cpus


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())
