"""`--on`: a target of this host, judged as if it had been copied to another machine."""

import os
import posixpath
import re
from functools import partial

from msgspec.structs import replace

from envaudit._model.errors import EnvauditError
from envaudit._model.java import is_jar_name
from envaudit._scanners.listing import TargetListing
from envaudit._scanners.machine import Machine, open_root
from envaudit._scanners.options import TargetOptions
from envaudit._scanners.profiles.machine import is_profile_file, profile_machine
from envaudit._scanners.runtimes import with_runtimes
from envaudit._sources.grafted import GraftedTree

VENV_INTERPRETER = re.compile(r"/bin/python[\d.]*t?$")


def check_machine_name(name: str, options: TargetOptions) -> None:
    """So that a slip in the last name is found before anything is fetched for the first."""
    if _is_profile(name):
        named_machine(name, options)


def named_machine(name: str, options: TargetOptions) -> Machine:
    """A root folder, an image archive or a profile."""
    asked = options.platform
    if asked and asked.os != "linux":
        raise EnvauditError(f"--on names a Linux machine, so it does not go with --platform {asked.name}")
    if _is_profile(name):
        return profile_machine(name, asked.arch if asked else None)
    machine = with_runtimes(open_root(name, asked))
    if machine.platform is None:
        raise EnvauditError(f"--on {name}: it has no C library, so it is no root file system that could run the target")
    return machine


def receiving(machine: Machine, host: Machine) -> Machine:
    """The machine, ready to be given what the user names on the host."""
    if host.rootfs is not None:
        raise EnvauditError(f"{host.rootfs} is a machine itself, so it does not go with --on")
    tree = GraftedTree(machine.tree)
    return replace(machine, tree=tree, copy_over=partial(_copy_over, host, tree))


def _copy_over(host: Machine, tree: GraftedTree, typed: str) -> str:
    path = host.locate(typed)
    # A jar's manifest may name its neighbours, and a tar archive's files are mounted beside it.
    is_among_jars = is_jar_name(path) and posixpath.dirname(path) != "/"
    for place in [posixpath.dirname(path)] if is_among_jars else [path, f"{path}!"]:
        if source := host.tree.resolve(place):
            tree.graft(place, host.tree, source)
    return path


def options_on(machine: Machine, options: TargetOptions) -> TargetOptions:
    """The machine decides the platform. It decides the Python too, unless `--python` does."""
    if options.python or machine.python is None:
        return replace(options, platform=machine.platform)
    return replace(options, platform=machine.platform, python=machine.python, free_threaded=machine.free_threaded)


def options_for(listing: TargetListing, machine: Machine, options: TargetOptions) -> TargetOptions:
    runs_on_machines_python = listing.python is not None and not listing.kind.brings_its_own_python
    return options_on(machine, options) if runs_on_machines_python else replace(options, platform=machine.platform)


def run_by_machines_python(listing: TargetListing, machine: Machine, options: TargetOptions) -> None:
    """A venv's own interpreter only leads to one of this host."""
    if listing.python is None or listing.kind.brings_its_own_python:
        return
    listing.paths = [path for path in listing.paths if not VENV_INTERPRETER.search(path)]
    is_machines = machine.python is not None and machine.python == options.python
    listing.python = replace(
        listing.python,
        interpreter=machine.interpreter if is_machines else None,
        home=posixpath.join(machine.python_prefix, "bin") if is_machines and machine.python_prefix else None,
    )


def _is_profile(name: str) -> bool:
    return is_profile_file(name) or not os.path.lexists(name)
