"""Finds the modules that use another package's C API, and compares each with its provider."""

from collections import defaultdict

from envaudit._diagnosis.context import AuditContext, once_per_audit
from envaudit._diagnosis.evidence.c_apis.results import ApiResult
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile
from envaudit._model.package import Package
from envaudit._simulation.compatibility import fits_python

Module = tuple[NativeFile, Binary]


@once_per_audit
def c_api_results(context: AuditContext) -> list[ApiResult]:
    """For Cython's types and functions, for sip, and for plain capsules. NumPy's API level has a check of its own."""
    modules: dict[Package | None, list[Module]] = defaultdict(list)
    for file, binary in context.libraries:
        # The standard library's modules use no package's API, and Python keeps their own stable.
        if file.module and "/lib-dynload/" not in file.path and fits_python(file, context.environment):
            modules[file.owner].append((file, binary))
    providers = {package: _providers_of(context, package, modules) for package in modules}
    if not any(providers.values()):
        return []

    from envaudit._diagnosis.evidence.c_apis.cython import CythonApis
    from envaudit._diagnosis.evidence.c_apis.sip import compare_sip

    cython = CythonApis(context, modules)
    results: list[ApiResult] = []
    for package, own in modules.items():
        users = [(file, binary) for file, binary in own if _imports_modules(binary)]
        if users and providers[package]:
            users.sort(key=lambda user: user[1].size)
            results += cython.compare(users, providers[package])
            results += compare_sip(users, [file for other in providers[package] for file, _ in modules[other]])
    return results


def _providers_of(
    context: AuditContext, package: Package | None, modules: dict[Package | None, list[Module]]
) -> list[Package]:
    """The packages with modules that it requires, and NumPy. Code that declares nothing may use any package."""
    if package and package.requirements:
        names = ["numpy", *(requirement.name for requirement in package.requirements)]
        candidates = list(dict.fromkeys(map(context.environment.package_named, names)))
    else:
        candidates = list(modules)
    return [other for other in candidates if other and other is not package and other in modules]


def _imports_modules(binary: Binary) -> bool:
    return binary.imports_symbol("PyImport_ImportModule") or binary.imports_symbol("PyCapsule_Import")
