"""The GPU code in a binary, and the GPUs and driver that it is meant to run on."""

from msgspec import Struct

Version = tuple[int, ...]


class Architecture(Struct, frozen=True, order=True):
    """What some GPU code was compiled for."""

    number: int  # 86 stands for compute capability 8.6
    suffix: str = ""  # "a" ties the code to that one architecture, and "f" to its family

    @property
    def cubin_name(self) -> str:
        return f"sm_{self.number}{self.suffix}"

    @property
    def ptx_name(self) -> str:
        return f"compute_{self.number}{self.suffix}"

    def cubin_runs_on(self, gpu: int) -> bool:
        if self.suffix == "a":
            return gpu == self.number
        return gpu // 10 == self.number // 10 and gpu >= self.number

    def ptx_runs_on(self, gpu: int) -> bool:
        return self.cubin_runs_on(gpu) if self.suffix else gpu >= self.number


class DeviceCode(Struct, frozen=True):
    """What a binary holds for GPUs: cubins, which are machine code, and PTX, which a driver compiles."""

    cubins: frozenset[Architecture] = frozenset()
    ptx: dict[Architecture, Version] = {}  # with the oldest version of the PTX language among its entries
    has_kernels: bool = False  # a CUDA source file without any still leaves an entry, for the compiler's default GPU
    damage: str | None = None  # completes "the file ..."

    @property
    def names(self) -> list[str]:
        return [one.cubin_name for one in sorted(self.cubins)] + [one.ptx_name for one in sorted(self.ptx)]

    def has_cubin_for(self, gpu: int) -> bool:
        return any(one.cubin_runs_on(gpu) for one in self.cubins)

    def ptx_version_for(self, gpu: int) -> Version | None:
        """None if it has no PTX that this GPU can use."""
        return min((version for one, version in self.ptx.items() if one.ptx_runs_on(gpu)), default=None)


class Gpu(Struct, frozen=True):
    capability: int
    name: str | None = None

    @property
    def label(self) -> str:
        return f"{self.name} (sm_{self.capability})" if self.name else f"sm_{self.capability}"
