"""Coreyard in one process with each framework: both import orders, and shared memory."""

import os
import textwrap

import pytest
from support import python

# Each leaves `theirs` alive until exit.
COMPUTE = {
    "tensorflow": """
        theirs = tensorflow.constant([1.0, 2.0]) + 1
        assert theirs.numpy().tolist() == [2, 3]
    """,
    "torch": """
        theirs = torch.ones(1 << 20) + 1
        assert theirs.sum() == 2 << 20
    """,
    "jax": """
        theirs = jax.jit(lambda x: x + 1)(jax.numpy.ones(2))
        assert theirs.tolist() == [2, 2]
    """,
    "onnxruntime": """
        from onnxruntime.datasets import get_example
        model = get_example("sigmoid.onnx")
        theirs = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
        assert (theirs.run(None, {"x": numpy.zeros((3, 4, 5), "float32")})[0] == 0.5).all()
    """,
}

# Large enough to start the threads. The error must cross whichever C++ runtime was loaded first.
OURS = """
    ours = coreyard.constant(1.0, shape=[1 << 22]) + 2
    assert (ours.numpy() == 3).all()
    try:
        ours + [1.0, 2.0]
    except coreyard.errors.InvalidArgumentError:
        print("refused")
"""

# These end holding each other's memory, so that either may be torn down first.
SHARE = {
    "torch": """
        for name in ("float32", "float64", "int32", "int64"):
            source = torch.arange(6, dtype=getattr(torch, name)).reshape(2, 3)
            taken = coreyard.from_dlpack(source)
            assert (address(taken), taken.dtype) == (source.data_ptr(), name)
            source[0, 0] = 7
            del source
            total = taken + 1
            given = torch.from_dlpack(total)
            assert given.data_ptr() == address(total)
            del total
            assert given.tolist() == [[8, 2, 3], [4, 5, 6]]
        for unfit in (torch.ones(2, 3).T, torch.ones(2).half()):
            try:
                coreyard.from_dlpack(unfit)
            except BufferError:
                continue
            raise AssertionError(unfit)
    """,
    "jax": """
        source = jax.numpy.arange(4.0)
        taken = coreyard.from_dlpack(source)
        assert address(taken) == source.unsafe_buffer_pointer()
        total = taken + 1
        given = jax.dlpack.from_dlpack(total)
        assert given.unsafe_buffer_pointer() == address(total)
        del source, total
        assert given.tolist() == [1, 2, 3, 4]
    """,
    "tensorflow": """
        dlpack = tensorflow.experimental.dlpack
        source = tensorflow.range(4.0)
        taken = coreyard.experimental.dlpack.from_dlpack(dlpack.to_dlpack(source))
        assert address(taken) == numpy.asarray(memoryview(source)).ctypes.data
        total = taken + 1
        given = dlpack.from_dlpack(coreyard.experimental.dlpack.to_dlpack(total))
        assert numpy.asarray(memoryview(given)).ctypes.data == address(total)
        del source, total
        assert given.numpy().tolist() == [1, 2, 3, 4]
    """,
}


@pytest.mark.parametrize("coreyard_first", [True, False], ids=["before", "after"])
@pytest.mark.parametrize("framework", COMPUTE)
def test_both_compute_share_memory_and_exit_cleanly(framework, coreyard_first):
    ours = ["import coreyard, numpy", OURS]
    theirs = [f"import {framework}, numpy", COMPUTE[framework]]
    steps = [*ours, *theirs] if coreyard_first else [*theirs, *ours]
    steps += [OURS, COMPUTE[framework], "address = lambda t: numpy.from_dlpack(t).ctypes.data"]
    code = "\n".join(map(textwrap.dedent, [*steps, SHARE.get(framework, "")]))
    run = python(code, interpreter=os.environ["COREYARD_PEERS"])
    assert run.stdout.split() == ["refused"] * 2
    assert "leaked" not in run.stderr
    assert "Exception ignored" not in run.stderr
