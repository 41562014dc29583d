from . import _pywrap_tensorflow_internal

__all__ = ["_pywrap_tensorflow_internal"]
