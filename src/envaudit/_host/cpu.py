"""The extensions of the x86-64 processor on which envaudit itself runs."""

import sys
from functools import cache

from envaudit._model.cpu import V2, V3, V4, Cpu, Extension

# For IsProcessorFeaturePresent. Windows is asked only for the extension that stands for each level.
WINDOWS_SSSE3, WINDOWS_SSE4_1, WINDOWS_AVX, WINDOWS_AVX2, WINDOWS_AVX512F = 36, 37, 39, 40, 41
SYSCTL_NAMES = {
    Extension.SSSE3: "supplementalsse3",
    Extension.POPCNT: "sse4_2",  # Intel added the two together
    Extension.SSE4_1: "sse4_1",
    Extension.AVX: "avx1_0",
    Extension.FMA: "fma",
    Extension.BMI2: "bmi2",
    Extension.AVX2: "avx2_0",
    Extension.AVX512F: "avx512f",
}


@cache
def host_cpu() -> Cpu | None:
    """None if it is of another architecture, or the system does not say."""
    extensions = _extensions()
    return None if extensions is None else Cpu("this machine's processor", extensions)


def extensions_in_cpuinfo(path: str) -> frozenset[Extension] | None:
    try:
        with open(path, encoding="ascii", errors="replace") as lines:
            flags = next((line.split() for line in lines if line.startswith("flags")), [])
    except OSError:
        return None
    if "sse2" not in flags:
        return None
    return frozenset(extension for extension in Extension if extension.name.lower() in flags)


if sys.platform == "win32":

    def _extensions() -> frozenset[Extension] | None:
        import ctypes

        has = ctypes.windll.kernel32.IsProcessorFeaturePresent
        if not has(WINDOWS_SSSE3):
            return None  # an old Windows denies all that it has not heard of
        levels = {WINDOWS_AVX512F: V4, WINDOWS_AVX2: V3, WINDOWS_AVX: V2 | {Extension.AVX}, WINDOWS_SSE4_1: V2}
        best = (extensions for feature, extensions in levels.items() if has(feature))
        return next(best, frozenset({Extension.SSSE3}))

elif sys.platform == "darwin":

    def _extensions() -> frozenset[Extension] | None:
        # Rosetta runs instructions that it does not own up to.
        if _sysctl("hw.optional.arm64") or _sysctl("sysctl.proc_translated") or not _sysctl("hw.optional.sse2"):
            return None
        return frozenset(extension for extension, name in SYSCTL_NAMES.items() if _sysctl(f"hw.optional.{name}"))

    def _sysctl(name: str) -> int:
        import ctypes

        value, size = ctypes.c_int(), ctypes.c_size_t(ctypes.sizeof(ctypes.c_int))
        ctypes.CDLL(None).sysctlbyname(name.encode(), ctypes.byref(value), ctypes.byref(size), None, ctypes.c_size_t())
        return value.value

else:

    def _extensions() -> frozenset[Extension] | None:
        return extensions_in_cpuinfo("/proc/cpuinfo")
