"""Whether a module takes the length in a format such as `s#` for an int, which Python 3.10 to 3.12 refuse."""

import re

from envaudit._model.binary import Binary

TAKE_A_FORMAT = (
    "PyArg_Parse",
    "PyArg_ParseTuple",
    "PyArg_ParseTupleAndKeywords",
    "Py_BuildValue",
    "PyObject_CallFunction",
    "PyObject_CallMethod",
)
FORMAT_STARTS = tuple("(|OSUbdefhiIkKlLnsuyz")
FORMAT_WITH_A_LENGTH = re.compile(r"[A-Za-z!&*|$()#]{0,40}[syzu]#[A-Za-z!&*|$()#]{0,40}(?:[:;].{0,200})?")


def has_int_lengths(module: Binary) -> bool:
    """PY_SSIZE_T_CLEAN renames the functions that take a format, so a module's imports show whether it was set."""
    was_set = any(module.imports_symbol(f"_{function}_SizeT") for function in TAKE_A_FORMAT)
    if was_set or not any(map(module.imports_symbol, TAKE_A_FORMAT)):
        return False
    return any(map(FORMAT_WITH_A_LENGTH.fullmatch, module.strings(FORMAT_STARTS)))
