import textwrap
from xml.etree import ElementTree

import pytest
from support import devices, fake_driver, python, without_real_driver

MARKED = """
    @pytest.mark.requires_gpu
    def test_plain(): pass

    @pytest.mark.requires_gpu
    def test_each(coreyard_device): pass
"""


@pytest.fixture
def run(tmp_path):
    """Runs pytest on some tests. Gives each one's outcome and message, by name."""

    def run(source, env, *options, status=0):
        tests, report = tmp_path / "test_user.py", tmp_path / "report.xml"
        tests.write_text("import pytest, coreyard as tf\n" + textwrap.dedent(source))
        python(
            "import sys, pytest; sys.exit(pytest.main(sys.argv[1:]))",
            *("-p", "coreyard._pytest_plugin", "--strict-markers", f"--junitxml={report}"),
            *(f"--rootdir={tmp_path}", tests, *options),
            env=env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1},
            status=status,
        )
        return {
            case.get("name"): f"{case[0].tag}: {case[0].text}" if len(case) else "passed"
            for case in ElementTree.parse(report).iter("testcase")
        }

    return run


def test_a_run_that_uses_none_of_it_touches_no_driver(run, tmp_path):
    env = fake_driver("two_t4", FAKE_NVIDIA_LOG=tmp_path / "log")
    assert run("def test_other(): pass", env, "--require-gpu") == {"test_other": "passed"}
    assert not (tmp_path / "log").exists()


def test_collection_and_the_marker_wake_no_gpu_and_fix_no_setting(run, tmp_path):
    source = """
        @pytest.mark.requires_gpu(7.5)
        def test_configure(): tf.config.set_visible_devices([], "GPU")

        @pytest.mark.requires_gpu
        def test_after(coreyard_device): pass
    """
    outcomes = run(source, fake_driver("two_t4", FAKE_NVIDIA_LOG=tmp_path / "log"))
    assert outcomes["test_configure"] == "passed"
    assert "set_visible_devices" in outcomes["test_after[GPU:1]"]
    assert "context" not in (tmp_path / "log").read_text()


def test_the_fixture_runs_inside_each_logical_device(run):
    source = """
        cpu = tf.config.list_physical_devices("CPU")[0]
        halves = [tf.config.LogicalDeviceConfiguration()] * 2
        tf.config.set_logical_device_configuration(cpu, halves)

        def test_add(coreyard_device, request):
            total = tf.add([1.0], [2.0])
            assert total.tolist() == [3.0] and total.device.endswith(coreyard_device)
            assert request.node.name == f"test_add[{coreyard_device.removeprefix('/device:')}]"

        def test_outside(): assert tf.add(1.0, 2.0).device.endswith("GPU:0")
    """
    names = [f"test_add[{name}]" for name in ("CPU:0", "CPU:1", "GPU:0", "GPU:1")]
    assert run(source, fake_driver("two_t4")) == dict.fromkeys([*names, "test_outside"], "passed")


def test_only_gpus_that_qualify_are_used(run):
    t4, h100, a100 = "GPU:0", "GPU:1", "GPU:2"
    expected = {
        "": [t4, h100, a100],
        "(8, 0)": [h100, a100],
        "8.0": [h100, a100],
        "capability='8.6'": [h100],
        "'sm_90'": [h100],
        "'sm_100'": [],
        "memory='15GiB'": [t4, h100, a100],
        "memory='16G'": [h100, a100],
        "memory='16 GB'": [t4, h100, a100],
        "memory=(40 << 30) + 1": [h100],
        "7.5, '1T'": [],
    }
    source = "".join(
        f"@pytest.mark.requires_gpu({arguments})\ndef test_{i}(coreyard_device): pass\n"
        for i, arguments in enumerate(expected)
    )
    outcomes = run(source, fake_driver("mixed", CUDA_DEVICE_ORDER="PCI_BUS_ID"))
    assert [name for name, outcome in outcomes.items() if outcome == "passed"] == [
        f"test_{i}[{gpu}]" for i, gpus in enumerate(expected.values()) for gpu in gpus
    ]
    assert "test_user.py" in outcomes["test_5[GPU]"]
    assert "GPU:1 (NVIDIA H100 PCIe) has capability 9.0" in outcomes["test_5[GPU]"]
    assert "1024 GiB, but GPU:0 (Tesla T4) has 15 GiB;" in outcomes["test_10[GPU]"]


def test_markers_add_up_also_on_one_parameter(run):
    source = """
        pytestmark = pytest.mark.requires_gpu(8.0)
        large = pytest.param("large", marks=pytest.mark.requires_gpu(memory="50G"))

        @pytest.mark.parametrize("size", ["small", large])
        def test(coreyard_device, size): pass
    """
    outcomes = run(source, fake_driver("mixed", CUDA_DEVICE_ORDER="PCI_BUS_ID"), "--require-gpu")
    assert "which GPU:2 is not" in outcomes.pop("test[GPU:2-large]")
    assert outcomes == {f"test[GPU:{case}]": "passed" for case in ("1-small", "1-large", "2-small")}


@pytest.mark.parametrize(
    ("env", "reason"),
    [
        pytest.param({"COREYARD_BACKEND": "best"}, "has no GPU", marks=without_real_driver),
        (fake_driver("two_t4", CUDA_VISIBLE_DEVICES=""), "hidden by CUDA_VISIBLE_DEVICES"),
        (fake_driver("two_t4", COREYARD_BACKEND="cpu"), "COREYARD_BACKEND"),
    ],
)
def test_the_skip_gives_the_true_reason(run, env, reason):
    outcomes = run(MARKED, env)
    assert list(outcomes) == ["test_plain", "test_each[GPU]"]
    assert all(text.startswith("skipped") and reason in text for text in outcomes.values())


def test_require_gpu_fails_on_a_broken_driver_but_keeps_other_skips(run):
    env = fake_driver("two_t4", FAKE_NVIDIA_FAULTS="nvmlInit_v2=18,cuInit=803")
    source = (
        f"{MARKED}\n    @pytest.mark.skip\n    @pytest.mark.requires_gpu\n    def test_off(): 0"
    )
    outcomes = run(source, env, "--require-gpu", status=1)
    assert outcomes.pop("test_off").startswith("skipped")
    reason = devices(env=env)["problems"][0]["message"]
    assert [text.startswith("failure") and reason in text for text in outcomes.values()] == [1, 1]


def test_a_malformed_marker_is_an_error_even_without_a_gpu(run):
    bad = ["80", "'ampere'", "(8,)*3", "('8', '0')", "True", "8.75", "float('nan')", "ram=1"]
    bad += ["memory='16'", "memory=-1", "memory=True", "memory='lots'", "memory='0G'", "8, 1, 1"]
    source = "".join(
        f"@pytest.mark.requires_gpu({arguments})\ndef test_{i}(): pass\n"
        for i, arguments in enumerate(bad)
    )
    outcomes = run(source, {"COREYARD_BACKEND": "cpu"}, status=1)
    assert len(outcomes) == len(bad)
    assert all(t.startswith("error") and "bad requires_gpu" in t for t in outcomes.values())
