"""Python's stable ABI: which symbols are in it, and since when."""

from functools import cache

from envaudit._knowledge.location import read_table

Version = tuple[int, int]


@cache
def stable_since() -> dict[str, Version]:
    import abi3info

    added = {symbol.name: function.added for symbol, function in abi3info.FUNCTIONS.items()}
    added |= {symbol.name: data.added for symbol, data in abi3info.DATAS.items()}
    return {name: (version.major, version.minor) for name, version in added.items()}


def exported_since(symbol: str) -> Version:
    """For a symbol of the stable ABI. On Linux and macOS many could be linked before they joined it."""
    return _exported_early().get(symbol, stable_since()[symbol])


@cache
def _exported_early() -> dict[str, Version]:
    rows = read_table("stable-abi-early.txt")
    return {symbol: (3, int(version.partition(".")[2])) for version, *symbols in rows for symbol in symbols}
