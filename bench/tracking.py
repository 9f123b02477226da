"""NumPy inside `track_memory()`, against the same work outside it."""

import json
import subprocess
import sys
from collections.abc import Iterator

from bench.harness import ENVIRONMENT, Result, Setup, speedup

# Inside and outside take turns, so that drift hits both alike. The median leaves out a block's
# first pass, which faults its pages in as every pass outside does.
MEASURE = """
import contextlib, json, statistics, timeit
import numpy as np
from coreyard import track_memory

COUNT = (64 << 20) // 8
CASES = {
    "a*b + a*2, 64 MiB": lambda: a * b + a * 2,
    "np.zeros, 64 MiB": lambda: np.zeros(COUNT),
    "np.zeros, a write to each row": lambda: np.zeros((128, COUNT // 128))[:, 0].fill(1),
}
times = {name: ([], []) for name in CASES}
for name, work in CASES.items():
    for _ in range(5):
        for samples, block in zip(times[name], (track_memory, contextlib.nullcontext)):
            with block():
                a, b = np.full(COUNT, 1.5), np.full(COUNT, 2.5)
                samples += timeit.repeat(work, number=1, repeat=7)
                del a, b
print(json.dumps({name: list(map(statistics.median, pair)) for name, pair in times.items()}))
"""


def run(setup: Setup) -> Iterator[Result]:
    env = ENVIRONMENT | {"PYTHONPATH": str(setup.build / "python")}
    output = subprocess.check_output([sys.executable, "-c", MEASURE], env=env)
    for name, (inside, outside) in json.loads(output).items():
        # Zeros need only keep pace; the margin is for noise in a few microseconds.
        target = 0.8 if name.startswith("np.zeros") else 1.2
        yield speedup(f"{name}: tracked / not", inside, outside, target)
