"""`machine()`. The fields are those of the machine file, and None stands for unknown."""

from typing import Any, NamedTuple

from . import _core


class NumaNode(NamedTuple):
    """A NUMA node, and those of its CPUs that the process may use."""

    id: int
    cpus: str


class Core(NamedTuple):
    """A core and its hardware threads."""

    cpus: str
    package: int | None
    kind: str | None


class Cpu(NamedTuple):
    """The process's share of the host. `usable` is how many busy threads fit in it."""

    model: str | None
    packages: int | None
    numa_nodes: int | None
    cores: int | None
    threads: int | None
    performance_cores: int | None
    efficiency_cores: int | None
    allowed: str | None
    quota: float | None
    usable: int | None
    features: tuple[str, ...]
    memory_bytes: int | None
    memory_limit_bytes: int | None
    numa: tuple[NumaNode, ...]
    layout: tuple[Core, ...]


class Driver(NamedTuple):
    """A kernel driver. `cuda` is the newest CUDA version that NVIDIA's supports."""

    version: str | None
    cuda: str | None


class Drivers(NamedTuple):
    """Each vendor's driver, or None."""

    nvidia: Driver | None
    amd: Driver | None
    intel: Driver | None


class Gpu(NamedTuple):
    """A GPU or a partition of one, visible or not. Its use is counted over all processes."""

    vendor: str | None
    name: str | None
    arch: str | None
    uuid: str | None
    pci: str | None
    partition: int | None
    numa_node: int | None
    memory_bytes: int | None
    memory_used_bytes: int | None
    utilization_percent: int | None
    visible: bool | None
    hidden_by: str | None
    visible_index: int | None


class Problem(NamedTuple):
    """Something that keeps a GPU from use, or a fact from being known."""

    code: str
    severity: str
    vendor: str | None
    pci: str | None
    partition: int | None
    message: str


def _record(kind: Any, fields: dict[str, Any], **converted: Any) -> Any:
    return kind(**{name: fields.get(name) for name in kind._fields} | converted)


def _records(kind: Any, entries: list[dict[str, Any]] | None) -> tuple[Any, ...]:
    return tuple(_record(kind, entry) for entry in entries or ())


class Machine:
    """What `coreyard devices` shows, at one moment. It prints as that command does."""

    __slots__ = ("_fields", "_json", "_text")

    def __init__(self, machine_file: str, text: str) -> None:
        import json

        self._json = machine_file
        self._text = text
        self._fields: dict[str, Any] = json.loads(machine_file)

    @property
    def host(self) -> str | None:
        """The host's name."""
        return self._fields.get("host")

    @property
    def cpu(self) -> Cpu:
        """The cores and memory that the process may use."""
        fields = self._fields["cpu"]
        cpu: Cpu = _record(
            Cpu,
            fields,
            features=tuple(fields.get("features") or ()),
            numa=_records(NumaNode, fields.get("numa")),
            layout=_records(Core, fields.get("layout")),
        )
        return cpu

    @property
    def drivers(self) -> Drivers:
        """The GPU drivers."""
        found = self._fields["drivers"]
        return Drivers._make(
            _record(Driver, found[vendor]) if found.get(vendor) else None
            for vendor in Drivers._fields
        )

    @property
    def gpus(self) -> tuple[Gpu, ...]:
        """Every GPU, hidden ones too."""
        return _records(Gpu, self._fields["gpus"])

    @property
    def problems(self) -> tuple[Problem, ...]:
        """What is wrong, and what to do about it."""
        return _records(Problem, self._fields["problems"])

    def to_json(self) -> str:
        """The machine file, which `coreyard --machine` reads."""
        return self._json

    def __reduce__(self) -> tuple[Any, ...]:
        return Machine, (self._json, self._text)

    def __repr__(self) -> str:
        return self._text.rstrip("\n")

    def _repr_html_(self) -> str:
        from ._machine_html import render

        return render(self)


def machine() -> Machine:
    """The CPU, GPUs, drivers and problems as they are now. It wakes no GPU and fixes no setting."""
    return Machine(*_core.describe_machine())
