"""The Python package beside TensorFlow and PyTorch, all in one interpreter."""

import json
import subprocess
from collections.abc import Iterator

from bench.harness import ENVIRONMENT, LIST_DEVICES, Result, Setup, speedup, time_commands

CALLS = """
import json, statistics, timeit
import coreyard, tensorflow, torch
names = {"coreyard": coreyard, "tensorflow": tensorflow, "torch": torch}
names |= {"a": coreyard.constant(1.0), "b": coreyard.constant(2.0)}
names |= {"x": torch.tensor(1.0), "y": torch.tensor(2.0)}
statements = {
    "add": "coreyard.math.add(a, b)",
    "torch": "torch.add(x, y)",
    "scope": "with coreyard.device('/cpu:0'): pass",
    "tensorflow": "with tensorflow.device('/cpu:0'): pass",
}
timers = {name: timeit.Timer(code, globals=names) for name, code in statements.items()}
rounds = [{name: timer.timeit(2000) / 2000 for name, timer in timers.items()} for _ in range(101)]
print(json.dumps({name: statistics.median(row[name] for row in rounds) for name in timers}))
"""


def run(setup: Setup) -> Iterator[Result]:
    python = ["env", f"PYTHONPATH={setup.build / 'python'}", str(setup.peers), "-c"]
    bare, ours = time_commands(
        [[*python, "pass"], [*python, LIST_DEVICES.format("coreyard")]], 5, 10
    )
    [theirs] = time_commands([[*python, LIST_DEVICES.format("tensorflow")]], rounds=1, runs=3)
    yield speedup("import and list / TensorFlow", ours - bare, theirs - bare, 100)

    calls = subprocess.run([*python, CALLS], env=ENVIRONMENT, capture_output=True, check=True)
    times = json.loads(calls.stdout)
    yield speedup("scalar add / PyTorch", times["add"], times["torch"], 3)
    yield speedup("enter and leave a scope / TensorFlow", times["scope"], times["tensorflow"], 3)
