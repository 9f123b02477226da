"""Device names, scopes, and the list of local devices."""

from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from . import _core
from ._checks import whole_number
from .config import LogicalDevice

_FIELDS = ("job", "replica", "task", "device_type", "device_index")


class DeviceSpec:
    """A device name, whole or partial, that cannot change."""

    __slots__ = ("_spec",)

    def __init__(
        self,
        job: str | None = None,
        replica: int | None = None,
        task: int | None = None,
        device_type: str | None = None,
        device_index: int | None = None,
    ) -> None:
        def number(value: int | None) -> int | None:
            return None if value is None else whole_number(int(value), "A device's number", 64)

        if device_type is not None:
            device_type = device_type.upper() if device_type in ("cpu", "gpu") else str(device_type)
        job = None if job is None else str(job)
        self._spec = _core.DeviceSpec(
            job, number(replica), number(task), device_type, number(device_index)
        )

    @classmethod
    def _of(cls, spec: _core.DeviceSpec) -> "DeviceSpec":
        return cls(*(getattr(spec, field) for field in _FIELDS))

    @classmethod
    def from_string(cls, spec: str | None) -> "DeviceSpec":
        """Read a name such as "/gpu:0" or "/job:localhost/device:CPU:*"."""
        return cls._of(_core.DeviceSpec.parse(spec or ""))

    def parse_from_string(self, spec: str) -> "DeviceSpec":
        """The same as `from_string`."""
        return self.from_string(spec)

    def to_string(self) -> str:
        """The canonical spelling."""
        return self._spec.to_string()

    def make_merged_spec(self, dev: "DeviceSpec") -> "DeviceSpec":
        """This name, with every field that `dev` sets taken from there."""
        return self._of(self._spec.merged(dev._spec))

    def replace(self, **fields: Any) -> "DeviceSpec":
        """This name, with other values for some fields."""
        return type(self)(**{field: getattr(self, field) for field in _FIELDS} | fields)

    @property
    def job(self) -> str | None:
        return self._spec.job

    @property
    def replica(self) -> int | None:
        return self._spec.replica

    @property
    def task(self) -> int | None:
        return self._spec.task

    @property
    def device_type(self) -> str | None:
        return self._spec.device_type

    @property
    def device_index(self) -> int | None:
        return self._spec.device_index

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DeviceSpec) and self.to_string() == other.to_string()

    def __hash__(self) -> int:
        return hash(self.to_string())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, field) for field in _FIELDS)

    def __repr__(self) -> str:
        fields = ", ".join(f"{field}={getattr(self, field)}" for field in _FIELDS)
        return f"<DeviceSpec({fields})>"


def device(device_name: str | LogicalDevice | DeviceSpec | None) -> AbstractContextManager[None]:
    """A context manager that places the operations inside it on a device.

    A partial name is merged into that of the enclosing scope, and None leaves all scopes. Each
    thread and each asyncio task has its own.
    """
    if isinstance(device_name, str) or device_name is None:
        return _core.scope(device_name)
    if isinstance(device_name, LogicalDevice):
        return _core.scope(device_name.name)
    if isinstance(device_name, DeviceSpec):
        return _core.scope(device_name.to_string())
    if callable(device_name):
        raise RuntimeError("device() does not take a function, since there are no graphs.")
    raise ValueError(f"Expecting a device name or a logical device, not {device_name!r}.")


class DeviceAttributes(NamedTuple):
    """A logical device. `cpus` is Coreyard's own: the cores of a CPU, as in "0-3,8"."""

    name: str
    device_type: str
    memory_limit: int
    incarnation: int
    physical_device_desc: str
    cpus: str

    def __repr__(self) -> str:
        return "".join(
            f'{field}: "{value}"\n' if isinstance(value, str) else f"{field}: {value}\n"
            for field, value in self._asdict().items()
            if value != ""
        )


def list_local_devices() -> list[DeviceAttributes]:
    """The logical devices with their memory and cores. It fixes no setting and wakes no GPU."""
    return [
        DeviceAttributes(
            local.device.name,
            local.device.type.name,
            local.memory_limit_bytes,
            local.incarnation,
            local.description,
            local.cpus,
        )
        for local in _core.runtime().list_local_devices()
    ]
