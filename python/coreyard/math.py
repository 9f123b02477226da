"""The one operation that Coreyard has: enough to prove a device."""

from ._tensor import add

__all__ = ["add"]
