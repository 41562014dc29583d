"""Loads files, in a process of its own: python child.py STEPS RESULTS

The target's own Python runs this, so it uses only the standard library and keeps to the syntax of Python 3.6.
"""

import importlib
import json
import os
import sys


def import_module(name: str, path: str) -> None:
    found = getattr(importlib.import_module(name), "__file__", None)
    if path and not (found and os.path.samefile(found, path)):
        raise LookupError("Python took another file for this module")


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
