"""Questions the NVIDIA driver that the loader finds, on a machine with one GPU.

interview.py            prints the answers as JSON
interview.py FILE       compares them with FILE's; the status is 1 if they differ

The status is 77 if there is no such GPU, or if its architecture is not FILE's.
"""

import json
import os
import sys
from ctypes import byref, c_int
from pathlib import Path

from driver import in_child, nvml, nvml_gpu, nvml_text
from questions import MASKS, ORDERS, QUESTIONS, start

SKIPPED = 77


def identify():
    try:
        gpu = nvml_gpu()
    except OSError as error:
        return str(error)
    if (count := nvml.read("nvmlDeviceGetCount_v2")) != 1:
        return f"found {count}"
    major, minor = c_int(), c_int()
    nvml.must("nvmlDeviceGetCudaComputeCapability", gpu, byref(major), byref(minor))
    return {
        "card": nvml_text("nvmlDeviceGetName", gpu),
        "arch": f"sm_{major.value}{minor.value}",
        "driver": nvml_text("nvmlSystemGetDriverVersion"),
        "uuid": nvml_text("nvmlDeviceGetUUID", gpu).removeprefix("GPU-"),
    }


def start_with(variable, value):
    def work():
        os.environ[variable] = value
        return start()

    return in_child(work)


def ask(question):
    def work():
        answers = {}
        try:
            answers.update(question())
        except AssertionError as error:
            answers["stopped"] = str(error)
        return answers

    return in_child(work)


def interview(uuid):
    spellings = {
        "uuid": uuid,
        "upper": uuid.upper(),
        "bare": uuid.replace("-", ""),
        "tail": uuid[2:],
        "other": ("1" if uuid[0] == "0" else "0") + uuid[1:],
    }
    masks = {m: start_with("CUDA_VISIBLE_DEVICES", m.format(**spellings)) for m in MASKS}
    orders = {order: start_with("CUDA_DEVICE_ORDER", order) for order in ORDERS}
    answers = {"CUDA_VISIBLE_DEVICES": masks, "CUDA_DEVICE_ORDER": orders}
    return answers | {question.__name__: ask(question) for question in QUESTIONS}


def flatten(answers):
    """One entry for each answer. A question that crashed has only its signal."""
    return {
        f"{topic}: {key}": value
        for topic, group in answers.items()
        for key, value in (group if isinstance(group, dict) else {"crashed": group}).items()
    }


def report(identity):
    answers = flatten(interview(identity.pop("uuid")))
    lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in answers.items())
    print(json.dumps(identity)[:-1] + ', "answers": {\n' + ",\n".join(lines) + "\n}}")
    return 0


def compare(identity, record):
    if identity["arch"] != record["arch"]:
        print(f"skipped: the answers are for {record['arch']}, and this GPU is {identity['arch']}")
        return SKIPPED
    expected, found = record["answers"], flatten(interview(identity["uuid"]))
    differing = [key for key in expected | found if expected.get(key) != found.get(key)]
    for key in differing:
        print(f"{key!r}: expected {expected.get(key)!r}, found {found.get(key)!r}")
    print(f"{identity['card']}: {len(differing)} of {len(expected)} answers differ")
    return 1 if differing else 0


def main():
    for variable in ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"):
        os.environ.pop(variable, None)
    identity = in_child(identify)
    if isinstance(identity, str):
        print(f"skipped: this needs an NVIDIA driver with exactly one GPU ({identity})")
        return SKIPPED
    if len(sys.argv) == 1:
        return report(identity)
    return compare(identity, json.loads(Path(sys.argv[1]).read_text()))


if __name__ == "__main__":
    sys.exit(main())
