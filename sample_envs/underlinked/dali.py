from . import backend_impl

__all__ = ["backend_impl"]
