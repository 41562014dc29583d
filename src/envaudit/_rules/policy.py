"""The rules, the configuration and the baseline together: what is reported, and what fails a scan."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from envaudit._model.errors import EnvauditError
from envaudit._model.report import SEVERITIES, THRESHOLDS, Hidden, Report
from envaudit._rules.ignores import Ignore, apply_ignores
from envaudit._rules.rule import Rule
from envaudit._rules.rule_set import RuleSet, load_rules
from envaudit._rules.yaml_nodes import unknown


class Policy(Struct, frozen=True):
    rule_set: RuleSet  # with the configured severities
    off: frozenset[str] = frozenset()
    ignores: Sequence[Ignore] = ()
    baseline: frozenset[str] = frozenset()
    fail_on: str = "error"
    fail_on_unchecked: bool = False

    @property
    def active_rules(self) -> list[Rule]:
        return [rule for rule in self.rule_set.rules.values() if rule.id not in self.off]

    def overridden(self, fail_on: str | None, fail_on_unchecked: bool) -> "Policy":
        """Flags win over the configuration."""
        if fail_on is not None and fail_on not in THRESHOLDS:
            raise EnvauditError(unknown("severity", fail_on, THRESHOLDS))
        unchecked = fail_on_unchecked or self.fail_on_unchecked
        return replace(self, fail_on=fail_on or self.fail_on, fail_on_unchecked=unchecked)


def load_policy(config: str | None = None, rule_paths: Sequence[str] = (), baseline: str | None = None) -> Policy:
    file = find_config() if config is None else Path(config)
    policy = _configured(file, rule_paths) if file else Policy(load_rules(rule_paths))
    if baseline is None:
        return policy
    from envaudit._rules.baseline import read_baseline

    return replace(policy, baseline=read_baseline(baseline))


def find_config() -> Path | None:
    """The nearest one upward from the working folder. A target is never searched, so it cannot turn its checks off."""
    for depth in range(len(Path.cwd().parts)):
        folder = Path(*[os.pardir] * depth)
        if os.path.lexists(folder / "envaudit.toml"):
            return folder / "envaudit.toml"
        if _has_settings(folder / "pyproject.toml"):
            return folder / "pyproject.toml"
    return None


def hide_accepted(report: Report, policy: Policy) -> Report:
    kept, notices = apply_ignores(report.findings, policy.ignores)
    new = [finding for finding in kept if finding.fingerprint not in policy.baseline]
    hidden = Hidden(ignored=len(report.findings) - len(kept), baseline=len(kept) - len(new))
    return replace(report, findings=new, hidden=hidden, notices=notices)


def _has_settings(pyproject: Path) -> bool:
    # Most projects have none, and then their file need not be parsed, or even be valid.
    with suppress(OSError):
        if pyproject.is_file() and b"envaudit" in pyproject.read_bytes():
            from envaudit._rules.config import settings_in

            return settings_in(pyproject) is not None
    return False


def _configured(file: Path, rule_paths: Sequence[str]) -> Policy:
    from envaudit._rules.config import Config

    config = Config(file)
    rule_set = load_rules([*config.rule_paths(), *rule_paths])
    chosen = config.severities(rule_set.rules)
    rules = {rule.id: _at_severity(rule, chosen.get(rule.id)) for rule in rule_set.rules.values()}
    return Policy(
        replace(rule_set, rules=rules),
        off=frozenset(rule_id for rule_id, severity in chosen.items() if severity == "off"),
        ignores=config.ignores(rules),
        fail_on=config.fail_on() or "error",
        fail_on_unchecked=config.fail_on_unchecked(),
    )


def _at_severity(rule: Rule, chosen: str | None) -> Rule:
    if chosen not in SEVERITIES:
        return rule
    return replace(rule, severities=[(chosen, when) for _, when in rule.severities])
