import ctypes
import os

import tinyflow  # noqa: F401

ops = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libtext_ops.so"))
