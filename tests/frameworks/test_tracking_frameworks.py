"""track_memory() beside the real frameworks."""

import os

import pytest
from support import python

# How to import it, whether it has started, and how it sums the NumPy array `a`.
FRAMEWORKS = {
    "torch": ("import torch", "torch.cuda.is_initialized()", "torch.from_numpy(a).sum()"),
    "tensorflow": (
        "import tensorflow as tf; from tensorflow.python.eager import context",
        "context.context()._initialized",
        "tf.reduce_sum(a)",
    ),
    "jax": (
        "import jax; from jax._src import xla_bridge",
        "xla_bridge.backends_are_initialized()",
        "jax.numpy.asarray(a).sum()",
    ),
}


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_looking_imports_and_starts_nothing_and_arrays_pass_to_it(name):
    load, started, total = FRAMEWORKS[name]
    code = f"""
        import sys, warnings, numpy, coreyard
        with coreyard.track_memory() as memory:
            assert memory.gpus == {{}} and {name!r} not in sys.modules
            {load}
            warnings.filterwarnings("error", "track_memory")
            assert memory.gpus == {{}} and not {started}
            with coreyard.track_memory() as inner:
                a = numpy.ones(1 << 20, "float32")
            assert inner.current == a.nbytes
            assert float({total}) == a.size
        assert float({total}) == a.size and memory.gpus == {{}}
    """
    env = {"COREYARD_BACKEND": "cpu", "CUDA_VISIBLE_DEVICES": ""}
    python(code, env=env, interpreter=os.environ["COREYARD_PEERS"])
