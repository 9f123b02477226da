import os
import pty
import re

import pytest
from support import MACHINES, coreyard, fake_driver, write_machine

FULL = ("devices", "--machine", MACHINES / "format_1.json")


def on_a_terminal(*arguments, env):
    ours, theirs = pty.openpty()
    coreyard(*arguments, env=env, stdout=theirs)
    text = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    return text


def test_colour_only_on_a_terminal_and_not_under_no_color():
    assert "\x1b[" in on_a_terminal(*FULL, env={"TERM": "xterm"})
    assert "\x1b" not in on_a_terminal(*FULL, env={"TERM": "xterm", "NO_COLOR": 1})
    assert "\x1b" not in on_a_terminal(*FULL, "--json", env={"TERM": "xterm"})
    assert "\x1b" not in coreyard(*FULL, env={"TERM": "xterm"}).stdout


@pytest.mark.parametrize(("locale", "bar"), [("C", "######.."), ("C.UTF-8", "██████░░")])
def test_the_bar_shows_the_share_of_memory_in_use(locale, bar):
    assert re.search(f"{bar} +11.2/15.0 +97%", coreyard(*FULL, env={"LANG": locale}).stdout)


def test_everything_fits_80_columns(tmp_path):
    gpu = {"name": "NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition", "arch": "sm_120"}
    gpu |= {"pci": "10000:3b:00.0", "numa_node": 15, "memory_bytes": 288 << 30}
    gpu |= {"memory_used_bytes": 99 << 30, "visible": False, "hidden_by": "CUDA_VISIBLE_DEVICES"}
    cpu = {"model": "x" * 200, "allowed": ",".join(map(str, range(0, 1024, 2)))}
    file = write_machine(
        tmp_path / "m", cpu=cpu, gpus=[gpu] * 64, problems=[{"message": "a " * 99}]
    )
    outputs = [
        coreyard("devices", "--machine", file).stdout,
        coreyard(env=fake_driver("eight_h100", CUDA_VISIBLE_DEVICES="7,x")).stdout,
        coreyard("check", env=fake_driver("mig_a100")).stdout,
        *(coreyard(*command, "--help").stdout for command in ([], ["devices"], ["check"])),
    ]
    for output in outputs:
        assert max(map(len, output.splitlines())) <= 80, output
    rows = [line for line in outputs[0].splitlines() if "sm_120" in line]
    assert len(rows) == 64 and len({row.index("sm_120") for row in rows}) == 1


def test_text_from_a_file_cannot_steer_the_terminal(tmp_path):
    evil = "a\x1b[2J\x9b\r\nb"
    gpus = [{"name": evil, "hidden_by": evil}]
    file = write_machine(tmp_path / "m", host=evil, gpus=gpus, problems=[{"message": evil}])
    shown = coreyard("devices", "--machine", file).stdout
    refusal = coreyard("devices", "--machine", write_machine(file, cpu={"cores": evil}), status=2)
    assert shown.count("a?[2J???b") == 4 and "a?[2J???b" in refusal.stderr


def test_help_and_version():
    assert re.fullmatch(r"coreyard \d+\.\d+\.\d+\n", coreyard("--version").stdout)
    assert "coreyard devices --machine" in coreyard("devices", "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["device"], "device"),
        (["check", "--backend", "tpu"], "cpu, cuda, rocm, intel, opencl, best"),
        (["devices", "--sysroot", "/nonexistent"], "No such file"),
        (["devices", "--sysroot", ""], "cannot read"),
        (["devices", "--sysroot", MACHINES], "neither proc nor sys"),
        (["devices", "--sysroot", "/", "--machine", "m"], "Give one"),
    ],
)
def test_bad_usage(arguments, words):
    run = coreyard(*arguments, status=2)
    assert words in run.stderr and run.stdout == ""


def test_a_malformed_timeout_is_refused():
    variables = fake_driver("two_t4", COREYARD_DRIVER_TIMEOUT="soon")
    assert "COREYARD_DRIVER_TIMEOUT" in coreyard("devices", env=variables, status=2).stderr


def test_a_full_disk_is_an_error():
    with open("/dev/full", "w") as full:
        assert "No space left" in coreyard("devices", stdout=full, status=1).stderr
