"""JNA unpacks only the library that it is asked for, so that library does not find its neighbours in the jar."""

import re

from envaudit._model.environment import NativeFile
from envaudit._model.java import ClassPath, is_in_archive

# Where JNA looks among the resources, such as linux-x86-64/libfoo.so.
RESOURCE = re.compile(r"(?:(?:linux|darwin|win32)-(?:x86-64|aarch64)|darwin)/[^/]+")


def is_unpacked_by_jna(class_path: ClassPath, file: NativeFile) -> bool:
    native = class_path.native_at(file.path)
    if native is None or not is_in_archive(file.path) or file.is_jni or not RESOURCE.fullmatch(native.resource):
        return False
    return class_path.has_class("com/sun/jna/Native")
