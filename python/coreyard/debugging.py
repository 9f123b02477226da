"""Logging where operations run."""

from . import _core

__all__ = ["get_log_device_placement", "set_log_device_placement"]


def get_log_device_placement() -> bool:
    """Whether placements are logged."""
    return _core.runtime().config().log_placement


def set_log_device_placement(enabled: bool) -> None:
    """Write each operation's device to standard error."""
    _core.runtime().set_log_placement(bool(enabled))
