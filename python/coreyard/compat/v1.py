"""Configuring through a session."""

from .._session import ConfigProto, GPUOptions, Session

__all__ = ["ConfigProto", "GPUOptions", "Session"]
