"""Listing the devices, as a whole command."""

from collections.abc import Iterator

from bench.harness import LIST_DEVICES, Result, Setup, peak_mib, speedup, time_commands


def run(setup: Setup) -> Iterator[Result]:
    devices = [setup.coreyard, "devices"]
    ours, lstopo = time_commands([devices, ["lstopo-no-graphics"]], rounds=10, runs=20)
    yield speedup("devices / lstopo, plugins off", ours, lstopo, 4)
    listing = [str(setup.peers), "-c", LIST_DEVICES.format("tensorflow")]
    [tensorflow] = time_commands([listing], rounds=1, runs=3)
    yield speedup("devices / TensorFlow's import and list", ours, tensorflow, 300)
    yield Result("devices, peak memory", "", peak_mib(devices), 8, " MiB", at_most=True)
