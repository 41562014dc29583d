"""Loads rule files. The built-in ones come through here like any others."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from envaudit._knowledge.facts import Knowledge
from envaudit._knowledge.location import rules_folder
from envaudit._model.errors import EnvauditError
from envaudit._rules.knowledge_sections import SECTIONS, read_knowledge
from envaudit._rules.rule import Rule, compile_rule
from envaudit._rules.yaml_nodes import Node, read_documents

FORMAT_VERSION = "1"
SUFFIXES = (".yaml", ".yml")


class RuleSet(Struct, frozen=True):
    rules: dict[str, Rule]
    knowledge: Knowledge


def built_in_files() -> list[Path]:
    folder = rules_folder()
    return [*sorted(folder.glob("*.yaml")), *sorted(folder.glob("knowledge/*.yaml"))]


def load_rules(paths: Iterable[str | os.PathLike[str]] = ()) -> RuleSet:
    """The built-in rules, then those in these files and folders."""
    return read_rule_files([*built_in_files(), *find_rule_files(paths)])


def find_rule_files(paths: Iterable[str | os.PathLike[str]]) -> Iterator[Path]:
    for path in map(Path, paths):
        if path.is_dir():
            found = (file for file in path.rglob("*") if file.suffix.lower() in SUFFIXES and file.is_file())
            # Hidden folders hold other tools' YAML, such as a repository's workflows.
            files = sorted(file for file in found if not any(part[0] == "." for part in file.relative_to(path).parts))
            if not files:
                raise EnvauditError(f"{path}: this folder has no .yaml rule files")
            yield from files
        elif path.is_file():
            yield path
        else:
            raise EnvauditError(f"{path}: no such rule file or folder")


def read_rule_files(files: Iterable[Path]) -> RuleSet:
    rules: dict[str, Rule] = {}
    knowledge = Knowledge()
    for file in {os.path.realpath(file): file for file in files}.values():
        for document in read_documents(file):
            sections = _sections(document)
            knowledge = knowledge.extended(read_knowledge(sections))
            for node in sections["rules"].items() if "rules" in sections else ():
                rule = compile_rule(node)
                if earlier := rules.get(rule.id):
                    node.fail(f"duplicate id {rule.id!r}, first used at {earlier.source.file}:{earlier.source.line}")
                rules[rule.id] = rule
    return RuleSet(rules, knowledge)


def _sections(document: Node) -> dict[str, Node]:
    if not document.is_mapping:
        document.fail("a rule file starts with 'version: 1', then 'rules:' and a list of rules")
    sections = document.mapping(("version", "rules", "definitions", *SECTIONS), required=["version"])
    if sections["version"].text() not in (FORMAT_VERSION, f"{FORMAT_VERSION}.0"):
        sections["version"].fail(
            f"this envaudit reads rule files of version {FORMAT_VERSION}, not {sections['version'].text()}"
        )
    return sections
