"""Details, memory figures and memory growth, and the older names of `config`'s calls."""

from typing import Any

from .. import _core
from ._devices import LogicalDeviceConfiguration as VirtualDeviceConfiguration
from ._devices import (
    PhysicalDevice,
    get_visible_devices,
    list_logical_devices,
    list_physical_devices,
    native_device,
    set_visible_devices,
)
from ._devices import get_logical_device_configuration as get_virtual_device_configuration
from ._devices import set_logical_device_configuration as set_virtual_device_configuration

__all__ = [
    "VirtualDeviceConfiguration",
    "get_device_details",
    "get_memory_growth",
    "get_memory_info",
    "get_memory_usage",
    "get_virtual_device_configuration",
    "get_visible_devices",
    "list_logical_devices",
    "list_physical_devices",
    "reset_memory_stats",
    "set_memory_growth",
    "set_virtual_device_configuration",
    "set_visible_devices",
]


def _logical(device: str) -> _core.Device:
    if not isinstance(device, str):
        raise TypeError(f'Expected the name of a logical device, such as "GPU:0", not {device!r}.')
    return _core.runtime().device(device)


def get_device_details(device: PhysicalDevice) -> dict[str, Any]:
    """The `device_name` of a CPU or GPU, and an NVIDIA GPU's `compute_capability`."""
    details = _core.runtime().details(native_device(device))
    if details.compute_capability is None:
        return {"device_name": details.name}
    return {"compute_capability": details.compute_capability, "device_name": details.name}


def get_memory_info(device: str) -> dict[str, int]:
    """The `current` and `peak` bytes in use on a logical device, such as "GPU:0" or "CPU:0"."""
    info = _logical(device).memory_info()
    return {"current": info.current, "peak": info.peak}


def get_memory_usage(device: str) -> int:
    """The `current` of `get_memory_info`."""
    return _logical(device).memory_info().current


def reset_memory_stats(device: str) -> None:
    """Set a logical device's peak to its current use."""
    _logical(device).reset_memory_stats()


def get_memory_growth(device: PhysicalDevice) -> bool:
    """Whether the device takes memory as it is needed. That is the default."""
    native = native_device(device)
    gpu = _core.runtime().config().gpus.get(native.index)
    return native.type is _core.DeviceType.CPU or gpu is None or gpu.memory_growth


def set_memory_growth(device: PhysicalDevice, enable: bool) -> None:
    """With False, the GPU takes its limit, or nearly all free memory, at its first use."""
    _core.runtime().set_memory_growth(native_device(device), bool(enable))
