"""Compares the ABI that each tree-sitter grammar was generated for with those that the installed parser accepts."""

from collections.abc import Iterator, Sequence

from envaudit._c_apis.versions import GRAMMAR_CAPSULE, accepted_grammar_versions, grammar_versions
from envaudit._diagnosis.evidence.c_apis.cython_sources import Module
from envaudit._diagnosis.evidence.c_apis.results import ApiMismatch, ApiResult, UnreadApi
from envaudit._formats.code.calls import Code


def compare_grammars(candidates: Sequence[Module], parser: Module) -> Iterator[ApiResult]:
    """The candidates are the modules of other packages that make a capsule."""
    parser_file, parser_binary = parser
    grammars = [(file, binary) for file, binary in candidates if any(binary.strings([GRAMMAR_CAPSULE]))]
    if not grammars or parser_file.owner is None:
        return
    accepted = accepted_grammar_versions(Code(parser_binary))
    for file, binary in grammars:
        versions = grammar_versions(binary)
        if not accepted or not versions:
            yield UnreadApi(file, parser_file.owner, parser_file)
        elif refused := versions.difference(accepted):
            wanted, found = f"grammar ABI {max(refused)}", f"ABI {accepted[0]} to {accepted[-1]}"
            is_newer = max(refused) > accepted[-1]
            yield ApiMismatch(file, parser_file.owner, parser_file, GRAMMAR_CAPSULE, wanted, found, is_newer)
