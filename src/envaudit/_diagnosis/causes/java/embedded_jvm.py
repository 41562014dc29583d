"""A Python package that starts a JVM, as JPype does, needs one that fits."""

from collections.abc import Iterator

from envaudit._diagnosis.cause import Cause, Impact, paths
from envaudit._diagnosis.causes.files.wrong_platform import WrongPlatform, built_for
from envaudit._diagnosis.causes.libraries.missing_library import MissingLibrary
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.registry import checks_environment
from envaudit._model.usage import Usage
from envaudit._simulation.java.jvm import JVM_LIBRARY, find_jvms

STARTS_A_JVM = Usage("required", "the package cannot do its work without a JVM")


@checks_environment
def check(context: AuditContext) -> Iterator[Cause]:
    """Such a package ships a jar, and has a module that looks up the JVM's entry point."""
    environment, platform = context.environment, context.system.platform
    for package in environment.packages if context.system.has_system_files and environment.class_paths else ():
        if not any(path.endswith(".jar") for path in package.listed):
            continue
        modules = (file for file in environment.files_of(package) if file.module and file.binary)
        module = next(
            (file for file in modules if file.binary and any(file.binary.strings(["JNI_CreateJavaVM"]))), None
        )
        if module is None:
            continue
        jvms = [library for _, library in find_jvms(environment)]
        is_chosen = bool(jvms) and "JAVA_HOME" in context.system.variables
        if not jvms:
            # The program may name a JVM itself, so this is not proven.
            impact = Impact(STARTS_A_JVM, package, paths([module.path]), proven=False)
            yield MissingLibrary(impact=impact, missing=(JVM_LIBRARY[platform.os],), jvm=True)
        elif not any(library.fits(platform) for library in (jvms[:1] if is_chosen else jvms)):
            impact = Impact(STARTS_A_JVM, None, paths([jvms[0].path]), roots=paths([module.path]))
            yield WrongPlatform(impact=impact, related=paths([module.path]), built_for=built_for(jvms[0]), jvm=True)
