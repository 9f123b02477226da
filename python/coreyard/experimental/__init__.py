"""TensorFlow's names for DLPack."""

from . import dlpack

__all__ = ["dlpack"]
