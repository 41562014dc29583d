"""A miniature of pip's TensorFlow 1.12, which two samples build on."""

from pathlib import Path

from sample_envs.sample import build_module
from sample_envs.toolchain import build_elf
from sample_envs.virtualenv import copy_python, record

HERE = Path(__file__).parent
OLD_STRING_ABI = "-D_GLIBCXX_USE_CXX11_ABI=0"


def install_tensorflow(site: Path) -> Path:
    """Gives the framework's library."""
    package, name = site / "tensorflow", "libtensorflow_framework.so"
    framework = build_elf(package / name, HERE / "framework.cc", f"-soname={name}", compile_flags=[OLD_STRING_ABI])
    build_module(package / "_pywrap_tensorflow_internal.so", framework, "-rpath=$ORIGIN")
    copy_python(HERE / "tensorflow.py", package)
    record(site, "tensorflow", "1.12.0", [package])
    return framework
