"""Loads files, in a process of its own: python child.py STEPS RESULTS

The target's own Python runs this, so it uses only the standard library and keeps to the syntax of Python 3.6.
"""

import importlib
import importlib.machinery
import json
import os
import sys
import types

OTHER_FILE = "Python took another file for this module"
initialised: "set[str]" = set()  # the real paths of the extension modules that have been imported, under whatever name


def watch_extension_modules() -> None:
    """A package may import its module in a way of its own and then hide it, as OpenCV does."""
    loader = importlib.machinery.ExtensionFileLoader
    exec_module = loader.exec_module

    def watched(self: importlib.machinery.ExtensionFileLoader, module: types.ModuleType) -> None:
        exec_module(self, module)
        initialised.add(os.path.realpath(self.path))

    loader.exec_module = watched  # type: ignore[method-assign]


def import_module(name: str, path: str) -> None:
    if path and os.path.realpath(path) in initialised:
        return
    found = getattr(importlib.import_module(name), "__file__", None)
    if path and os.path.realpath(path) not in initialised and not (found and os.path.samefile(found, path)):
        raise LookupError(OTHER_FILE)


def open_library(name: str, path: str) -> None:
    import ctypes

    ctypes.CDLL(path, ctypes.RTLD_GLOBAL if name == "global" else ctypes.RTLD_LOCAL)


def start_jvm(class_path: str, path: str) -> None:
    importlib.import_module("jpype").startJVM(classpath=class_path.split(os.pathsep) if class_path else [])


def load_jni(name: str, path: str) -> None:
    importlib.import_module("jpype").JClass("java.lang.System").load(path)


def describe(error: BaseException) -> str:
    """With the errors behind it, since packages wrap the loader's message in their own."""
    chain = [error]
    while len(chain) < 8:
        earlier = chain[-1].__cause__ or chain[-1].__context__
        if earlier is None:
            break
        chain.append(earlier)
    texts = [(f"{type(one).__name__}: ", str(one)[:8000]) for one in reversed(chain)]
    return "\n".join(text if text.startswith(name) else name + text for name, text in texts)  # Java's name themselves


def main() -> None:
    actions = {"import": import_module, "open": open_library, "jvm": start_jvm, "jni": load_jni}
    watch_extension_modules()
    with open(sys.argv[1]) as file:
        steps = json.load(file)
    with open(sys.argv[2], "w") as results:
        del sys.argv[1:]
        print(json.dumps(None), file=results, flush=True)  # Python itself has started
        for action, name, path, is_essential in steps:
            try:
                actions[action](name, path)
                message = None
            except BaseException as error:
                message = describe(error)
            print(json.dumps(message), file=results, flush=True)
            if message and is_essential:
                break
    os._exit(0)  # what a package does at exit is not part of loading it


if __name__ == "__main__":
    main()
