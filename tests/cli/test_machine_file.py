import json
import os

import pytest
from support import MACHINES, coreyard, devices, fake_driver, write_machine

CLEAN = """{"format": "coreyard.machine/1", "host": "nœud™",
 "cpu": {"cores": 4, "allowed": "0-3", "features": ["avx2", "fma"], "memory_bytes": 540000000000},
 "drivers": {"nvidia": {"version": "470.10", "cuda": "12.0"}},
 "gpus": [{"vendor": "nvidia", "arch": "sm_75", "pci": "0000:3b:00.0", "visible": true}]}
"""


def read(path, content, **options):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return coreyard("devices", "--machine", path, "--json", **options)


@pytest.fixture
def clean(tmp_path):
    machine = json.loads(read(tmp_path / "clean.json", CLEAN).stdout)
    assert (machine["host"], machine["cpu"]["cores"], machine["cpu"]["quota"]) == ("nœud™", 4, None)
    return machine


@pytest.mark.parametrize(
    "encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_saved_on_windows(encoding, clean, tmp_path):
    saved = CLEAN.replace("\n", "\r\n").encode(encoding)
    assert json.loads(read(tmp_path / "m", saved).stdout) == clean


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        *[('"sm_75"', arch) for arch in ("7.5", '"7.5"', "75", '"SM75"', '"compute_75"', "[7, 5]")],
        ('"470.10"', "470.10"),
        ('"12.0"', "12.0"),
        ('"12.0"', "12"),
        ("540000000000", "5.4e11"),
        ('"cores": 4', '"Cores": " 4 "'),
        ('"memory_bytes"', '"Memory Bytes"'),
        ('"0-3"', "[0, 1, 2, 3]"),
        ('"0-3"', '"2-3, 0,1"'),
        ('["avx2", "fma"]', '"AVX2, fma"'),
        ('"vendor": "nvidia", ', ""),
        ('"vendor": "nvidia"', '"vendor": "NVIDIA"'),
        ("0000:3b:00.0", "00000000:3B:00.0"),
        ("0000:3b:00.0", "3b:00.0"),
        ("true}]}", '"yes", "numa_node": -1, "name": "", /* a, } */ }, // last\n],}'),
        ('"cores": 4', '"cores": 4, "from_a_later_version": {"a": [1]}'),
    ],
)
def test_typed_by_hand(written, typed, clean, tmp_path):
    assert written in CLEAN
    assert json.loads(read(tmp_path / "m", CLEAN.replace(written, typed)).stdout) == clean


@pytest.mark.parametrize(
    ("written", "typed", "words"),
    [
        ('"format": "coreyard.machine/1",', "", "format must be"),
        ("machine/1", "machine/2", "newer Coreyard"),
        ('"cores": 4', '"cores": 0', "cpu.cores"),
        ('"cores": 4', '"cores": 2.5', "cpu.cores"),
        ('"cores": 4', '"cores": 4, "threads": 2', "cpu.cores"),
        ('"cores": 4', '"cores": 4, "cores": 8', "cpu.cores is given twice"),
        ('"cores": 4', '"quota": -1', "cpu.quota"),
        ('"cores": 4', '"numa": [{"cpus": "0-1"}, {"cpus": "1"}]', "cpu.numa[1].cpus"),
        ('"0-3"', '"0-3,x"', "cpu.allowed"),
        ('"0-3"', '"0-2000000000"', "cpu.allowed"),
        ("540000000000", '"16 GB"', "cpu.memory_bytes"),
        ("540000000000", "1e400", "cpu.memory_bytes"),
        ("memory_bytes", "memory_byte", "Did you mean memory_bytes"),
        ('"cpu"', '"cpus"', "Did you mean cpu?"),
        ('"arch"', '"compute_capability"', "Did you mean arch?"),
        ('"drivers": {', '"drivers": {"cuda": 12.2, ', "drivers.nvidia"),
        ('"cores": 4', '"threads": 8, "usable": 99', "cpu.usable"),
        ('"470.10"', "535.54.03", "drivers.nvidia.version"),
        ('"12.0"', '"latest"', "drivers.nvidia.cuda"),
        ('"sm_75"', '"turing"', "gpus[0].arch"),
        ('"sm_75"', '"gfx90a"', "gpus[0].arch"),
        ('"vendor": "nvidia"', '"vendor": "3dfx"', "gpus[0].vendor"),
        ('"host"', "“host”", "straight double quotes"),
        ("true", '"perhaps"', "gpus[0].visible"),
        ("true}]}", "true}, 7]}", "gpus[1]"),
    ],
)
def test_a_wrong_field_is_named(written, typed, words, tmp_path):
    run = read(tmp_path / "m.json", CLEAN.replace(written, typed), status=2)
    assert words in run.stderr and "m.json" in run.stderr and run.stdout == ""


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b"[1]", "must be an object"),
        (bytes(range(256)), "not valid JSON"),
        (b"[" * 1_000_000, "nested"),
        (b'{"gpus": [' + b"{}," * 4_000_000, "values"),
        (CLEAN.encode() + b" " * (16 << 20), "16.0 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_machine_file_is_refused(content, words, tmp_path):
    assert words in read(tmp_path / "m", content, status=2).stderr


def test_what_is_no_file_is_refused(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    cases = {"absent": "No such file", ".": "Is a directory", "fifo": "empty", "/dev/zero": "limit"}
    for name, words in cases.items():
        assert words in coreyard("devices", "--machine", tmp_path / name, status=2).stderr


def test_only_the_format_is_needed(tmp_path):
    machine = devices("--machine", write_machine(tmp_path / "m", gpus=[{}]))
    assert set(machine["gpus"][0].values()) == {None}
    assert "GPU" in coreyard("devices", "--machine", tmp_path / "m").stdout


@pytest.mark.parametrize("name", ["eight_h100", "mig_a100"])
def test_what_is_written_reads_back_the_same(name):
    written = coreyard(
        "devices", "--json", env=fake_driver(name, CUDA_VISIBLE_DEVICES="0,x")
    ).stdout
    assert coreyard("devices", "--machine", "-", "--json", input=written).stdout == written


def test_a_file_of_the_first_format_keeps_every_field():
    file = MACHINES / "format_1.json"
    stored, loaded = json.loads(file.read_text()), devices("--machine", file)

    def covers(new, old):
        if isinstance(old, dict):
            return all(covers(new[key], value) for key, value in old.items())
        if isinstance(old, list):
            return len(new) == len(old) and all(map(covers, new, old))
        return new == old

    assert covers(loaded, stored)
