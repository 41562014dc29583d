"""Scans of a folder of packages as if it lay on the machine that a profile describes."""

from msgspec.structs import replace

from envaudit._audit import describe, findings_of
from envaudit._config.policy import load_policy
from envaudit._diagnosis.context import AuditContext
from envaudit._model.report import Report
from envaudit._scanners.profiles.machine import profile_machine
from envaudit._scanners.target import TargetOptions, environments_on
from envaudit._simulation.simulate import simulate
from envaudit._sources.folder import FolderTree
from envaudit._sources.overlay import OverlayTree

SMALL_PROFILE = """\
version: 1
made-from: a test
platform: linux-x86_64
libc-release: 2.30
python: {version: 3.10, prefix: /usr}
os-release: {ID: debian, VERSION_ID: 12}
links: {/lib64: /usr/lib64}
files: [/sbin/ldconfig]
libraries:
  - folder: /usr/lib64
    names:
      libc.so.6: [GLIBC_2.30, GLIBC_PRIVATE]
      libz.so.1: []
      libssl.so.3: unknown
    links:
      libz.so: libz.so.1
"""


def scan_on(profile, folder):
    machine, policy = profile_machine(str(profile)), load_policy(None, ())
    tree = OverlayTree(machine.tree)
    tree.add_folder("/app", FolderTree(str(folder)), "/")
    knowledge = policy.rule_set.knowledge
    with environments_on(replace(machine, tree=tree), "/app", TargetOptions(python=machine.python)) as environments:
        (environment,) = environments
        context = AuditContext(simulate(environment, knowledge, lambda done, total: None), knowledge)
        return Report(targets=[describe(context)], findings=findings_of(context, policy), fail_on="error")
