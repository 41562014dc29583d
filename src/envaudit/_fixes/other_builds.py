"""A package's variants, extras and successor, which may fix it where another version of it is not wanted or not there.

Their names come from our table or from the package's own metadata. A guessed name could be anybody's package.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.requirements import is_named_like, uninstalled_requirements
from envaudit._fixes import repairs
from envaudit._fixes.actions.packages import AddExtra, Install, InstallSuccessor
from envaudit._fixes.fix import Action, Fix, manual
from envaudit._fixes.installers.choice import can_be_replaced, is_condas
from envaudit._fixes.setting import origins_of
from envaudit._knowledge.packaging_facts import Variant, VariantKind, successor_of, variant_of
from envaudit._model.package import Package, Requirement

# What each kind of variant is, and what the user gives up by it.
VARIANTS: dict[VariantKind, tuple[str, str | None]] = {
    "headless": (
        "the same package without a GUI",
        "cannot open windows; if you need them, take the other fix that `scan` gives",
    ),
    "bundled": (
        "which is the same code with its libraries bundled",
        "has its own copies of system libraries, which the system's updates do not reach",
    ),
    "baseline": ("which is built for older processors", None),
    "baseline-add-on": ("which is built for older processors", None),
}
EXTRA_NAME = re.compile(r"""extra == ["']([\w.-]+)["']""", re.ASCII)
FOR_DEVELOPERS = re.compile(r"dev|test|doc|lint|bench|example|typing|build")
FOR_A_GPU = re.compile(r"cuda|cu\d\d|gpu|rocm|xpu")
HOLDS_BINARIES = ("binary", "bin", "libs")  # as the last word of a package's name
MAX_REQUIREMENTS = 3  # an extra with more is a bundle of features, and no back end
MAX_EXTRAS = 3


def variant(context: AuditContext, package: Package, kind: VariantKind) -> Iterator[Fix]:
    """Install the same version of the variant, in the package's place unless it is an add-on."""
    found = variant_of(package.key, kind)
    if found is None or _is_refused_by_the_application(context, found):
        return
    description, drawback = VARIANTS[kind]
    title = f"use {found.name}, {description}"
    origins_of(context).keep_with(found.name, package.key)
    actions: list[Action] = []
    if package.direct_url:
        title += ", unless you need what your own build has"  # a fork, say, or OpenCV with CUDA
    elif kind == "baseline-add-on":
        actions = [Install((f"{found.name}=={package.version}",), package)]
    elif not is_condas(context, package):
        actions = repairs.swap(context, package, found.name)
    yield Fix(title, actions, drawback and f"{found.name} {drawback}") if actions else manual(title)


def successor(context: AuditContext, package: Package) -> Iterator[Fix]:
    name = successor_of(package.key)
    if name is None or package.direct_url or is_condas(context, package) or context.environment.package_named(name):
        return
    if context.packages.is_required(package):
        return
    if context.environment.kind.is_installed and (removal := repairs.removal(context, [package])):
        origins_of(context).keep_with(name, package.key)
        title = f"use {name}, which has taken the place of {package.name}"
        note = f"{name} is another project than {package.name}, and its API may differ"
        yield Fix(title, [*removal, InstallSuccessor((name,), package)], note)


def _is_refused_by_the_application(context: AuditContext, found: Variant) -> bool:
    application = context.environment.application
    if application is None or not found.refused_calls:
        return False
    return any(context.packages.code(application).mentioning(*found.refused_calls))


def extras(context: AuditContext, package: Package, libraries: Sequence[str]) -> Iterator[Fix]:
    """The package's extras that may bring the libraries, the likeliest first."""
    if not context.environment.kind.is_installed or is_condas(context, package) or package.direct_url:
        return
    if not can_be_replaced(context, package):
        return
    ranks, uninstalled = {}, _uninstalled_extras(context, package)
    for name, requirements in uninstalled.items():
        if FOR_DEVELOPERS.match(name) or len(requirements) > MAX_REQUIREMENTS:
            continue
        if any(wanted.has_url for wanted in requirements):
            continue
        is_likely = any(_is_likely_to_have(package, wanted, libraries) for wanted in requirements)
        if is_likely or any(_is_part_of(package, wanted) for wanted in requirements):
            ranks[name] = not is_likely, _is_for_other_hardware(context, name)
    for name in sorted(ranks, key=ranks.__getitem__)[:MAX_EXTRAS]:
        for wanted in uninstalled[name]:
            origins_of(context).keep_with(wanted.name, package.key)
        action = AddExtra(tuple(wanted.name + wanted.specifier for wanted in uninstalled[name]), package, extra=name)
        is_unlikely, _ = ranks[name]
        yield Fix(f"install the extra {package.name}[{name}]", [action], is_tentative=is_unlikely)


def _uninstalled_extras(context: AuditContext, package: Package) -> dict[str, list[Requirement]]:
    found = defaultdict(list)
    for wanted in uninstalled_requirements(context, package):
        for name in EXTRA_NAME.findall(wanted.marker):
            found[name].append(wanted)
    return found


def _is_likely_to_have(package: Package, wanted: Requirement, libraries: Sequence[str]) -> bool:
    named_like = [library for library in libraries if is_named_like(wanted, library)]
    if not _is_part_of(package, wanted):
        return bool(named_like)
    # Every part of mlx is named like libmlx. Those that are released in step with it are its back ends.
    is_in_step = wanted.specifier == f"=={package.version}"
    return wanted.name.rpartition("-")[2] in HOLDS_BINARIES or (is_in_step and bool(named_like))


def _is_part_of(package: Package, wanted: Requirement) -> bool:
    return wanted.name.startswith(f"{package.key}-")


def _is_for_other_hardware(context: AuditContext, extra: str) -> bool:
    options = context.environment.options
    wants_a_gpu = bool(options.gpus) or "gpu" in options.required
    return bool(FOR_A_GPU.search(extra)) != wants_a_gpu
