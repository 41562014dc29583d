import sys

import pytest

from envaudit._symbols.mangling import demangle, function_prefix, namespace_prefixes

NAMES = ["_ZN4dali11start_indexEmmm", "_ZNK3c105Error4whatEv", "_ZTVN3c105ErrorE", "_Z3fooPKc", "_ZN3lib4giveB5cxx11Ev"]


@pytest.mark.skipif(sys.platform != "linux", reason="cxxfilt borrows the host's libstdc++")
@pytest.mark.parametrize("name", NAMES)
def test_demangling_agrees_with_libstdcxx(name):
    import cxxfilt

    assert demangle(name) == demangle(f"_{name}") == cxxfilt.demangle(name)


@pytest.mark.parametrize("name", ["plain", "_Zgarbage", "?", "_Z" + "N" * 5000, "_Z1\0"])
def test_what_cannot_be_demangled_stays_as_it_is(name):
    assert demangle(name) == name


@pytest.mark.parametrize(
    ("name", "function", "namespace"),
    [
        ("_ZNK3c105Error4whatEv", "_ZNK3c105Error4what", "_ZN3c10"),
        ("_ZN3c105ErrorC2ESs", "_ZN3c105ErrorC2", "_ZN3c10"),
        ("_ZN3c10lsERSoRKNS_6IValueE", "_ZN3c10ls", "_ZN3c10"),
        ("__ZN3c106IValueaSERKS0_", "__ZN3c106IValueaS", "__ZN3c10"),
        ("_Z3fooPKc", "_Z3foo", None),
        ("_Z3fooii", "_Z3foo", None),
        ("sqlite3_open", None, "sqlite3_"),
        ("xmlFreeDoc", None, "xml"),
        ("puts", None, None),
    ],
)
def test_the_prefixes_that_lead_to_a_symbols_kin(name, function, namespace):
    assert function_prefix(name) == function
    assert next(iter(namespace_prefixes(name)), None) == namespace
