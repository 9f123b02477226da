"""Where TensorFlow 2 keeps the older style."""

from . import v1

__all__ = ["v1"]
