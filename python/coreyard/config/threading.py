"""How many threads the runtime uses. 0, the default, means as many as affinity and quota allow."""

from .. import _core
from .._checks import whole_number

__all__ = [
    "get_inter_op_parallelism_threads",
    "get_intra_op_parallelism_threads",
    "set_inter_op_parallelism_threads",
    "set_intra_op_parallelism_threads",
]


def get_intra_op_parallelism_threads() -> int:
    """The threads that share one operation on each logical CPU, as set."""
    return _core.runtime().config().intra_op_threads


def set_intra_op_parallelism_threads(num_threads: int) -> None:
    """Set the threads that share one operation. With 1, the caller does it alone."""
    _core.runtime().set_intra_op_threads(whole_number(num_threads, "num_threads"))


def get_inter_op_parallelism_threads() -> int:
    """The threads that run independent tasks, as set."""
    return _core.runtime().config().inter_op_threads


def set_inter_op_parallelism_threads(num_threads: int) -> None:
    """Set the threads that run independent tasks. With 1 or -1, there are none."""
    _core.runtime().set_inter_op_threads(whole_number(num_threads, "num_threads"))
