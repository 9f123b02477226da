import pytest
from support import (
    column,
    coreyard,
    devices,
    fake_driver,
    report,
    without_real_driver,
    write_machine,
)


def woken(log):
    return [line.split()[2] for line in log.read_text().splitlines() if " context " in line]


def test_best_computes_on_the_first_visible_gpu_and_wakes_no_other(tmp_path):
    log = tmp_path / "log"
    shown = report(env=fake_driver("eight_h100", CUDA_VISIBLE_DEVICES="5,2", FAKE_NVIDIA_LOG=log))
    assert (shown["best"]["backend"], shown["best"]["gpu"], shown["sum"]) == ("cuda", 5, 3)
    assert woken(log) == [shown["machine"]["gpus"][5]["uuid"]]


def test_best_follows_cudas_order_of_unlike_gpus():
    assert report(env=fake_driver("mixed"))["best"]["name"] == "NVIDIA H100 PCIe"


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"CUDA_VISIBLE_DEVICES": ""}, "hidden by CUDA_VISIBLE_DEVICES"),
        ({"FAKE_NVIDIA_FAULTS": "cuInit=999"}, "CUDA does not start"),
        ({"FAKE_NVIDIA_FAULTS": "nvmlInit_v2=18"}, "differ"),
        ({"FAKE_NVIDIA_FAULTS": "cuDevicePrimaryCtxRetain=46"}, "busy or unavailable"),
        ({"FAKE_NVIDIA_FAULTS": "cuLaunchKernel=hang", "COREYARD_DRIVER_TIMEOUT": 1}, "finish"),
    ],
)
def test_best_falls_back_on_the_cpu_and_keeps_the_reason(variables, words):
    shown = report(env=fake_driver("two_t4", **variables))
    assert (shown["best"]["backend"], shown["sum"]) == ("cpu", 3)
    assert words in shown["best"]["reason"]


def test_best_moves_on_when_the_first_gpu_is_taken():
    variables = fake_driver("two_t4", FAKE_NVIDIA_FAULTS="cuDevicePrimaryCtxRetain@0=46")
    assert report(env=variables)["best"]["gpu"] == 1


def test_one_failing_slice_does_not_condemn_its_siblings(tmp_path):
    slices = [{"pci": "07:00.0", "arch": 8.0, "partition": number} for number in range(2)]
    file = write_machine(tmp_path / "m", gpus=slices, drivers={"nvidia": {"version": "580.65.06"}})
    variables = fake_driver(file, FAKE_NVIDIA_FAULTS="cuDevicePrimaryCtxRetain#1=2")
    assert report(env=variables)["best"]["gpu"] == 1


def test_check_tells_of_gpus_that_it_passed_over():
    variables = fake_driver("two_t4", CUDA_VISIBLE_DEVICES=5)
    assert "ends at '5'" in coreyard("check", env=variables).stdout
    variables = fake_driver("two_t4", FAKE_NVIDIA_FAULTS="*@0=15")
    variables["CUDA_VISIBLE_DEVICES"] = "GPU-d23f"
    assert "GPU is lost" in coreyard("check", env=variables).stdout


def test_check_covers_the_cpu_and_every_visible_gpu():
    checked = report("check", env=fake_driver("eight_h100", CUDA_VISIBLE_DEVICES="1,6"))["devices"]
    assert [(d["backend"], d["gpu"], d["ok"]) for d in checked] == [
        ("cpu", None, True),
        ("cuda", 1, True),
        ("cuda", 6, True),
    ]
    for device in checked:
        assert device["startup_seconds"] > 0 and device["launch_seconds"] > 0
        assert device["upload_bytes_per_second"] > 0 and device["add_bytes_per_second"] > 0


@without_real_driver
def test_check_on_two_opencl_devices(tmp_path):
    variables = {"POCL_DEVICES": "pthread pthread", "POCL_CACHE_DIR": tmp_path}
    checked = report("check", "--backend", "opencl", env=variables)["devices"]
    assert [(d["backend"], d["ok"]) for d in checked if "pthread" in d["name"]] == [
        ("opencl", True)
    ] * 2


def test_check_on_the_cpu_leaves_the_gpu_driver_alone(tmp_path):
    log = tmp_path / "log"
    checked = report("check", "--backend", "cpu", env=fake_driver("two_t4", FAKE_NVIDIA_LOG=log))
    assert [device["backend"] for device in checked["devices"]] == ["cpu"]
    assert not log.exists()


@pytest.mark.parametrize("fault", ["cuLaunchKernel@0=700", "cuMemAlloc_v2@0=2"])
def test_check_reports_a_failing_gpu_and_goes_on(fault):
    variables = fake_driver("two_t4", FAKE_NVIDIA_FAULTS=fault)
    checked = report("check", "--backend", "cuda", env=variables, status=1)["devices"]
    assert [device["ok"] for device in checked] == [False, True]
    assert checked[0]["error"] and checked[0]["launch_seconds"] is None


def test_check_fails_when_the_driver_lists_nothing_because_it_is_broken():
    variables = fake_driver("two_t4", FAKE_NVIDIA_FAULTS="nvmlInit_v2=18")
    assert "differ" in coreyard("check", env=variables, status=1).stdout


@pytest.mark.parametrize(
    ("backend", "variables", "words"),
    [
        ("cuda", fake_driver("two_t4", CUDA_VISIBLE_DEVICES="-1"), "by CUDA_VISIBLE_DEVICES"),
        ("opencl", {"OCL_ICD_VENDORS": "/nonexistent"}, "opencl was requested, but"),
    ],
)
@without_real_driver
def test_an_unavailable_backend_says_why(backend, variables, words):
    run = coreyard("check", "--backend", backend, env=variables, status=1)
    assert words in run.stderr and run.stdout == ""
    assert report("check", "--backend", backend, env=variables, status=1)["devices"] == []


@pytest.mark.gpu
def test_real_gpus_compute():
    if True not in column(devices(), "visible"):
        pytest.skip("No real GPU is visible")
    assert report()["best"]["backend"] != "cpu"
    assert report("check")["ok"]
