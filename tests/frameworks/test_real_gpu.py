import os
import subprocess

import pytest
from support import python

SHARE = """
import coreyard as tf, torch
theirs = torch.arange(1 << 24, device="cuda", dtype=torch.int32) * 2
shared = tf.from_dlpack(theirs)
total = tf.add(shared, 1)
assert shared.device.endswith("GPU:0") and torch.from_dlpack(shared).data_ptr() == theirs.data_ptr()
assert torch.equal(torch.from_dlpack(total), theirs + 1)
with tf.track_memory() as block:
    torch.ones(1 << 20, device="cuda")
assert "torch" in block.gpus
"""


@pytest.mark.gpu
def test_cuda_memory_goes_to_and_from_pytorch():
    peers = os.environ["COREYARD_PEERS"]
    has_gpu = "import sys, torch; sys.exit(not torch.cuda.is_available())"
    if subprocess.run([peers, "-c", has_gpu], capture_output=True).returncode != 0:
        pytest.skip("No real GPU that PyTorch can use")
    python(SHARE, env={"COREYARD_BACKEND": "cuda"}, interpreter=peers)
