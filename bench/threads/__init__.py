"""Fork-join beside oneTBB, and a large add beside a plain loop."""

import subprocess
from collections.abc import Iterator

from bench.harness import Result, Setup, show_time, speedup


def measure(setup: Setup, program: str) -> dict[str, float]:
    """The program prints a name and a number of seconds on each line."""
    output = subprocess.check_output([setup.build / "bench" / f"{program}_bench"], text=True)
    return {name: float(seconds) for name, seconds in map(str.split, output.splitlines())}


def run(setup: Setup) -> Iterator[Result]:
    times = measure(setup, "fork_join")
    tbb = min("tbb_simple", "tbb_static", key=lambda name: times[f"{name}_job"])
    yield speedup("fork-join, two threads / oneTBB", times["coreyard_job"], times[f"{tbb}_job"], 1)

    idle = times["coreyard_idle"]
    measured = f"{show_time(idle)} / {show_time(times[f'{tbb}_idle'])}"
    yield Result("CPU burnt after the last job", measured, idle * 1e3, 1, " ms", at_most=True)

    times = measure(setup, "add")
    yield speedup("256 MiB add / a plain loop", times["coreyard"], times["plain"], 0.9)
