"""Allocating and freeing beside malloc and mimalloc, and how much the pool reserves for it."""

import json
import statistics
import subprocess
from collections.abc import Iterator

from bench.harness import ENVIRONMENT, ROOT, Result, Setup, show_time, speedup

TRACES = ROOT.parent / "shared" / "data" / "traces"
TRAINING = ("ddp_v100", "lm_128_training", "lm_512_training", "lm_1024_training")
OTHERS = ("lm_512_inference", "pangu_2.6B", "resnet50")

# Like the pool, this glibc keeps what is freed instead of going back to the kernel.
TUNED_GLIBC = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=400000000000"


def measure(setup: Setup, *arguments: str) -> list[dict[str, float]]:
    output = subprocess.check_output(
        [setup.build / "bench" / "memory_bench", *arguments],
        env=ENVIRONMENT | {"GLIBC_TUNABLES": TUNED_GLIBC},
    )
    return [json.loads(line) for line in output.splitlines()]


def run(setup: Setup) -> Iterator[Result]:
    for mode, label in (("live", "cold"), ("warm", "cached")):
        few, many = (row["coreyard"] for row in measure(setup, mode, "1000", "100000"))
        times = f"{show_time(many)} / {show_time(few)}"
        yield Result(
            f"100,000 / 1,000 live blocks, handles {label}", times, many / few, 2, at_most=True
        )

    if not TRACES.is_dir():
        print(f"The allocation traces are left out: there is no {TRACES}.")
        return
    rows = {
        name: measure(setup, "trace", str(TRACES / f"{name}.csv"))[0] for name in TRAINING + OTHERS
    }
    ours = statistics.geometric_mean(row["coreyard"] for row in rows.values())
    peers = statistics.geometric_mean(min(row["glibc"], row["mimalloc"]) for row in rows.values())
    yield speedup("allocate, traces / glibc or mimalloc", ours, peers, 3)

    for label, names, target in (("training", TRAINING, 1.05), ("all", TRAINING + OTHERS, 1.13)):
        worst = max(rows[name]["reserved"] / rows[name]["peak"] for name in names)
        yield Result(f"reserved / requested, worst of {label}", "", worst, target, at_most=True)
