import json
import random
import subprocess
import sys
import xml.etree.ElementTree as xml

import pytest
from support import (
    BUILD,
    MACHINES,
    MIB,
    ROOT,
    codes,
    column,
    devices,
    environment,
    fake_driver,
    recordings,
    visible_order,
    without_real_driver,
    write_machine,
    write_tree,
)

FIELDS = ("name", "arch", "uuid", "pci", "memory_bytes", "memory_used_bytes")


def from_nvidia_smi(file, arch):
    """The machine file for a capture of `nvidia-smi -q -x`, which has no compute capability."""
    log = xml.parse(file).getroot()

    def memory(element):
        sizes = (element.findtext(f"fb_memory_usage/{key}") for key in ("total", "used"))
        return dict(zip(FIELDS[-2:], (int(size.split()[0]) * MIB for size in sizes), strict=True))

    gpus = []
    for card in log.iter("gpu"):
        gpu = {"name": card.findtext("product_name"), "arch": arch, "uuid": card.findtext("uuid")}
        gpu |= {"pci": card.get("id")[-12:].lower(), **memory(card)}
        slices = [
            gpu | memory(part) | {"uuid": f"MIG-{n:08x}{gpu['uuid'][12:]}", "partition": n}
            for n, part in enumerate(card.iter("mig_device"))
        ]
        gpus += slices or [gpu]
    driver = {"version": log.findtext("driver_version"), "cuda": log.findtext("cuda_version")}
    return {"drivers": {"nvidia": driver}, "gpus": gpus}


@pytest.mark.parametrize(
    ("capture", "arch", "count"),
    [
        ("nvidia-smi/qx-t4.xml", "sm_75", 1),
        ("telegraf/tesla-t4.xml", "sm_75", 1),
        ("nvidia-smi/qx-h100.xml", "sm_90", 8),
        ("nvidia-smi/qx-gb200.xml", "sm_100", 4),
        ("telegraf/a100-sxm4-v12.xml", "sm_80", 4),
    ],
)
def test_recorded_gpus_come_back_through_the_fake_driver(capture, arch, count, tmp_path):
    recorded = from_nvidia_smi(recordings("machines") / capture, arch)
    machine = devices(env=fake_driver(write_machine(tmp_path / "m.json", **recorded)))
    assert len(machine["gpus"]) == count
    assert machine["drivers"] == recorded["drivers"]
    for found, expected in zip(machine["gpus"], recorded["gpus"], strict=True):
        assert {key: found[key] for key in expected} == expected
    assert machine["problems"] == []


def events(log):
    return [line.split()[1] for line in log.read_text().splitlines()]


def test_listing_like_gpus_never_starts_cuda(tmp_path):
    log = tmp_path / "log"
    machine = devices(
        env=fake_driver("eight_h100", FAKE_NVIDIA_LOG=log, CUDA_VISIBLE_DEVICES="5,2")
    )
    assert visible_order(machine) == [5, 2]
    assert column(machine, "hidden_by").count("CUDA_VISIBLE_DEVICES") == 6
    assert column(machine, "numa_node") == [0] * 4 + [1] * 4
    assert events(log) == ["nvmlInit"]


def test_masks_mean_what_they_meant_to_a_real_h100():
    fake = ROOT / "tests" / "fake_nvidia"
    variables = fake_driver(fake / "h100.json")
    uuid = devices(env=variables)["gpus"][0]["uuid"][4:]
    spellings = {"uuid": uuid, "upper": uuid.upper(), "bare": uuid.replace("-", "")}
    spellings |= {"tail": uuid[2:], "other": ("1" if uuid[0] == "0" else "0") + uuid[1:]}
    answers = json.loads((fake / "h100_answers.json").read_text())["answers"]
    masks = {tuple(k.split(": ", 1)): v[1] for k, v in answers.items() if k.startswith("CUDA_")}
    assert len(masks) > 90
    for (variable, mask), count in masks.items():
        # With cuInit failing, the answer can only be our own.
        blind = {variable: mask.format(**spellings), "FAKE_NVIDIA_FAULTS": "cuInit=999"}
        assert column(devices(env=variables | blind), "visible") == [count == 1], (variable, mask)


CUDA_ORDER = """
import ctypes, uuid
cuda, count, raw = ctypes.CDLL("libcuda.so.1"), ctypes.c_int(0), ctypes.create_string_buffer(16)
cuda.cuInit(0) or cuda.cuDeviceGetCount(ctypes.byref(count))
for index in range(count.value):
    cuda.cuDeviceGetUuid_v2(raw, index)
    print(uuid.UUID(bytes=raw.raw))
"""


@pytest.mark.parametrize("name", ["eight_h100", "mixed", "mig_a100"])
def test_random_masks_agree_with_the_driver(name):
    uuids = column(json.loads((MACHINES / f"{name}.json").read_text()), "uuid")
    rng = random.Random(name)
    for _ in range(25):
        entries = rng.choice([list("0123478"), [u[: rng.choice([5, 12, 40])] for u in uuids]])
        mask = ",".join(rng.choices([*entries, *entries, "-1", "x", uuids[0]], k=rng.randint(1, 3)))
        order = rng.choice([None, "PCI_BUS_ID"])
        variables = fake_driver(name, CUDA_VISIBLE_DEVICES=mask, CUDA_DEVICE_ORDER=order)
        command = [sys.executable, "-S", "-c", CUDA_ORDER]
        theirs = subprocess.check_output(command, env=environment(**variables), text=True).split()
        gpus = devices(env=variables)["gpus"]
        assert {gpu["uuid"][4:] for gpu in gpus if gpu["visible"]} == set(theirs), (mask, order)
        for gpu in gpus:
            assert gpu["visible"] is not None
            assert gpu["visible_index"] is None or theirs[gpu["visible_index"]] == gpu["uuid"][4:]


def test_an_index_among_unlike_gpus_is_asked_of_cuda_without_waking_any(tmp_path):
    log = tmp_path / "log"
    machine = devices(env=fake_driver("mixed", CUDA_VISIBLE_DEVICES=0, FAKE_NVIDIA_LOG=log))
    assert visible_order(machine) == [1]
    assert events(log) == ["nvmlInit", "cuInit"]
    assert codes(devices(env=fake_driver("mixed", CUDA_VISIBLE_DEVICES="1,7"))) == ["gpus-hidden"]


@pytest.mark.parametrize(
    ("fault", "code", "words"),
    [
        ("999", "driver-not-starting", "nvidia_uvm"),
        ("802", "driver-not-starting", "fabricmanager"),
        ("803", "driver-mismatch", "803"),
        ("crash", "driver-not-starting", "crashed"),
        ("hang", "driver-hung", "did not answer"),
    ],
)
def test_visibility_is_unknown_when_only_cuda_knows_and_it_fails(fault, code, words):
    variables = fake_driver("mixed", CUDA_VISIBLE_DEVICES=0, FAKE_NVIDIA_FAULTS=f"cuInit={fault}")
    machine = devices(env=variables | {"COREYARD_DRIVER_TIMEOUT": 2})
    assert column(machine, "visible") == [None] * 3
    assert codes(machine) == [code]
    assert words in machine["problems"][0]["message"]


@pytest.mark.parametrize(
    ("faults", "code", "words"),
    [
        ("nvmlInit_v2=18", "driver-mismatch", "Reboot"),
        ("nvmlInit_v2=9", "driver-missing", "not loaded"),
        ("nvmlInit_v2=4", "device-inaccessible", "permissions"),
        ("nvmlInit_v2=999", "driver-not-starting", "NVML error 999"),
        ("nvmlInit_v2=hang", "driver-hung", "did not answer within 2 s"),
        ("nvmlInit_v2=crash", "nvml-unavailable", "crashed"),
        ("cuDriverGetVersion=34,cuInit=34", "driver-stub", "fake-nvidia/libcuda.so.1"),
    ],
)
@without_real_driver
def test_a_broken_driver_is_not_zero_devices(faults, code, words):
    variables = fake_driver("two_t4", FAKE_NVIDIA_FAULTS=faults, COREYARD_DRIVER_TIMEOUT=2)
    machine = devices(env=variables)
    assert codes(machine) == [code]
    assert words in machine["problems"][0]["message"]


@pytest.mark.parametrize(
    "fault",
    [
        "nvmlDeviceGetHandleByIndex_v2@3=15",
        "nvmlDeviceGetUUID@3=999",
        "nvmlDeviceGetMemoryInfo_v2@3=15,nvmlDeviceGetMemoryInfo@3=15",
        "nvmlDeviceGetName@3=hang",
        "nvmlDeviceGetName@3=crash",
    ],
)
def test_one_failing_gpu_does_not_hide_the_others(fault):
    variables = fake_driver("eight_h100", FAKE_NVIDIA_FAULTS=fault, COREYARD_DRIVER_TIMEOUT=2)
    machine = devices(env=variables)
    assert column(machine, "visible") == [index != 3 for index in range(8)]
    assert all(gpu["memory_bytes"] for gpu in machine["gpus"] if gpu["visible"])
    assert codes(machine) == ["gpu-failed"]


@without_real_driver
def test_cuda_finds_the_gpus_where_there_is_neither_nvml_nor_proc(tmp_path):
    (tmp_path / "libnvidia-ml.so.1").write_text("truncated")
    variables = fake_driver("two_t4", LD_LIBRARY_PATH=f"{tmp_path}:{BUILD}/fake-nvidia")
    assert column(devices(env=variables), "arch") == ["sm_75"] * 2


def test_a_slice_that_the_mask_names_is_not_said_to_be_hidden_by_it():
    uuids = column(devices(env=fake_driver("mig_a100")), "uuid")
    machine = devices(env=fake_driver("mig_a100", CUDA_VISIBLE_DEVICES=",".join(uuids[:2])))
    assert column(machine, "hidden_by") == [None, "the CUDA driver", *["CUDA_VISIBLE_DEVICES"] * 2]


def test_mig_without_slices(tmp_path):
    gpu = {"name": "A100", "arch": "sm_80", "pci": "0000:07:00.0"}
    problem = {"code": "mig-without-slices", "pci": gpu["pci"]}
    file = write_machine(tmp_path / "m.json", gpus=[gpu], problems=[problem])
    machine = devices(env=fake_driver(file))
    assert (column(machine, "visible"), codes(machine)) == ([False], ["mig-without-slices"])


def test_proc_describes_the_gpus_where_there_is_no_library(tmp_path):
    proc = "proc/driver/nvidia"
    uuid = "GPU-11111111-2222-3333-4444-555555555555"
    files = {
        f"{proc}/version": "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.178.04  "
        "Release Build\nGCC version:  gcc version 16.2.0 (GCC)",
        f"{proc}/gpus/0000:00:06.0/information": f"Model: \t\t Tesla T4\nGPU UUID: \t {uuid}",
        f"{proc}/gpus/0000:00:07.0/information": "Model: \t\t Unknown\nGPU UUID: \t GPU-????-??",
    }
    # The fake driver stands for this machine's own, which a recording must not touch.
    variables = fake_driver("eight_h100")
    machine = devices("--sysroot", write_tree(tmp_path, files), env=variables)
    assert machine["drivers"] == {"nvidia": {"version": "580.178.04", "cuda": None}}
    assert column(machine, "name") == ["Tesla T4", None]
    assert column(machine, "uuid") == [uuid, None]
    assert column(machine, "visible") == [True, True]
    masked = devices("--sysroot", tmp_path, env={"CUDA_VISIBLE_DEVICES": 0})
    assert column(masked, "visible") == [None, None]
