"""What one real GPU cannot confirm: several GPUs, MIG, deferred work, faults and the log."""

import json
import os
import signal
import tempfile
import unittest
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from driver import (
    MiB,
    add_kernel,
    allocation_properties,
    cuda,
    download,
    enter,
    free_bytes,
    in_child,
    launch,
    nvml,
    nvml_gpu,
    nvml_text,
    out,
    read_write,
    upload,
)

MACHINES = Path(__file__).parents[1] / "machines"


def machine(name):
    return json.loads((MACHINES / f"{name}.json").read_text())


def uuids(name):
    return [gpu["uuid"] for gpu in machine(name)["gpus"]]


def run_on(description, work, **variables):
    """What `work` returns in a fresh process on a machine, given by name or as a value."""
    if isinstance(description, str):
        description = machine(description)
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump({"format": "coreyard.machine/1"} | description, file)
        file.flush()

        def with_variables():
            for name in ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"):
                os.environ.pop(name, None)
            os.environ.update(variables, FAKE_NVIDIA_MACHINE=file.name)
            return work()

        return in_child(with_variables)


def cuda_uuids():
    """Without their prefixes; or cuInit's error."""
    if status := cuda.cuInit(0):
        return status
    found = [out() for _ in range(cuda.get("cuDeviceGetCount"))]
    for ordinal, value in enumerate(found):
        cuda.must("cuDeviceGetUuid_v2", value, ordinal)
    return [str(uuid.UUID(bytes=value.raw[:16])) for value in found]


def nvml_list(function):
    nvml.must("nvmlInit_v2")
    return [nvml_text(function, nvml_gpu(i)) for i in range(nvml.read("nvmlDeviceGetCount_v2"))]


class Visibility(unittest.TestCase):
    def expect(self, name, places, description=None, **variables):
        found = run_on(description or name, cuda_uuids, **variables)
        self.assertEqual(found, [uuids(name)[place][4:] for place in places])

    def test_indices_reorder_and_end_at_a_bad_entry(self):
        self.expect("eight_h100", [5, 2], CUDA_VISIBLE_DEVICES="5,2,8,1")

    def test_a_repeat_is_an_error(self):
        self.assertEqual(run_on("two_t4", cuda_uuids, CUDA_VISIBLE_DEVICES="0,1,0"), 101)

    def test_an_ambiguous_prefix_ends_the_list(self):
        gpus = [{"uuid": f"GPU-{start}"} for start in ("aa", "ab", "b")]
        found = run_on({"gpus": gpus}, cuda_uuids, CUDA_VISIBLE_DEVICES="GPU-ab,GPU-a,GPU-b")
        self.assertEqual([text[:2] for text in found], ["ab"])

    def test_indices_count_in_the_chosen_order(self):
        self.expect("mixed", [1, 2, 0])
        self.expect("mixed", [1], CUDA_VISIBLE_DEVICES="0")
        self.expect("mixed", [0], CUDA_VISIBLE_DEVICES="0", CUDA_DEVICE_ORDER="PCI_BUS_ID")

    def test_an_old_driver_gives_one_slice(self):
        self.expect("mig_a100", [0])
        self.expect("mig_a100", [2], CUDA_VISIBLE_DEVICES=",".join(uuids("mig_a100")[2:]))

    def test_a_new_driver_gives_every_slice_and_no_whole_gpu(self):
        description = {"gpus": [*machine("mig_a100")["gpus"], {}]}
        self.expect("mig_a100", [0, 1, 2, 3], description)

    def test_mig_without_slices_gives_nothing(self):
        pci = "0000:07:00.0"
        problem = {"code": "mig-without-slices", "pci": pci, "message": "No slices."}

        def work():
            return [nvml.read("nvmlDeviceGetMigMode", nvml_gpu(), out()), cuda_uuids()]

        self.assertEqual(run_on({"gpus": [{"pci": pci}], "problems": [problem]}, work), [1, 100])


class Management(unittest.TestCase):
    def test_cards_come_in_pci_order(self):
        description = {"gpus": machine("mixed")["gpus"][::-1]}
        found = run_on(description, lambda: nvml_list("nvmlDeviceGetUUID"))
        self.assertEqual(found, uuids("mixed"))

    def test_a_bare_file_is_completed_alike_for_both_libraries(self):
        description = {"gpus": [{}, {"vendor": "amd"}, {"uuid": "left"}, {"visible": False}]}
        listed = run_on(description, lambda: nvml_list("nvmlDeviceGetUUID"))
        self.assertEqual(len(set(listed)), 3)
        self.assertEqual(run_on(description, cuda_uuids), [text[4:] for text in listed])

    def test_slices_stand_under_one_parent(self):
        def work():
            parts = [
                nvml.read("nvmlDeviceGetMigDeviceHandleByIndex", nvml_gpu(), i) for i in range(4)
            ]
            return [
                nvml_list("nvmlDeviceGetName"),
                [nvml_text("nvmlDeviceGetUUID", part) for part in parts],
                nvml.nvmlDeviceGetMigDeviceHandleByIndex(nvml_gpu(), 4, out()),
                nvml.nvmlDeviceGetUtilizationRates(parts[0], out()),
            ]

        self.assertEqual(
            run_on("mig_a100", work), [["NVIDIA A100-SXM4-80GB"], uuids("mig_a100"), 6, 3]
        )


class Work(unittest.TestCase):
    def test_memory_ends_at_what_others_left(self):
        def work():
            enter()
            left = free_bytes()
            return [left >> 30, cuda.cuMemAlloc_v2(out(), left), cuda.cuMemAlloc_v2(out(), 1)]

        gpu = {"memory_bytes": 80 << 30, "memory_used_bytes": 10 << 30}
        self.assertEqual(run_on({"gpus": [gpu]}, work), [70, 0, 2])

    def test_only_a_wait_runs_another_streams_work(self):
        def work():
            enter()
            memory, stream = upload([7]), cuda.get("cuStreamCreate", 1)
            event = cuda.get("cuEventCreate", 2)
            cuda.must("cuMemsetD8Async", memory, 0, 4, stream)
            cuda.must("cuEventRecord", event, stream)
            cuda.must("cuMemsetD8Async", memory, 255, 4, stream)
            seen = download(memory, 1)
            cuda.must("cuStreamWaitEvent", 0, event, 0)
            seen += download(memory, 1)
            cuda.must("cuStreamDestroy_v2", stream)
            cuda.must("cuCtxSynchronize")
            return [*seen, *download(memory, 1), cuda.cuStreamSynchronize(stream)]

        self.assertEqual(run_on("two_t4", work), [7, 0, -1, 400])

    def test_unmapping_under_queued_work_faults(self):
        def work():
            enter()
            size = 2 * MiB
            base = cuda.get("cuMemAddressReserve", size, 0, 0, 0)
            page = cuda.get("cuMemCreate", size, allocation_properties(), 0)
            cuda.must("cuMemMap", base, size, 0, page, 0)
            cuda.must("cuMemSetAccess", base, size, read_write(), 1)
            cuda.must("cuMemsetD8Async", base, 0, 4, 0)
            cuda.must("cuMemUnmap", base, size)
            return cuda.cuCtxSynchronize()

        self.assertEqual(run_on("two_t4", work), 700)

    def test_a_kernel_stays_inside_its_blocks(self):
        def work():
            enter()
            memory = upload([1, 2])
            return [launch(add_kernel(), [memory] * 3 + [3, 1]), cuda.cuCtxSynchronize()]

        self.assertEqual(run_on("two_t4", work), [0, 700])

    def test_only_copies_cross_between_gpus(self):
        def work():
            enter(0)
            theirs, their_kernel, their_event = (
                upload([5]),
                add_kernel(),
                cuda.get("cuEventCreate", 2),
            )
            enter(1)
            ours = upload([0])
            cuda.must("cuMemcpyDtoDAsync_v2", ours, theirs, 4, 0)
            return [
                download(ours, 1),
                cuda.cuEventRecord(their_event, 0),
                launch(their_kernel, [ours] * 3 + [1, 1]),
                launch(add_kernel(), [ours, ours, theirs, 1, 1]) or cuda.cuCtxSynchronize(),
            ]

        self.assertEqual(run_on("two_t4", work), [[5], 400, 400, 700])

    def test_each_thread_has_its_own_context(self):
        def double(value):
            enter(value % 2)
            memory = upload([value])
            launch(add_kernel(), [memory] * 3 + [1, 1])
            return download(memory, 1)[0]

        def work():
            with ThreadPoolExecutor(4) as pool:
                return [list(pool.map(double, range(64))), cuda.get("cuCtxGetCurrent")]

        self.assertEqual(run_on("two_t4", work), [list(range(0, 128, 2)), 0])


class Controls(unittest.TestCase):
    def test_a_fault_picks_its_function_gpu_and_call(self):
        def work():
            names = [nvml.nvmlDeviceGetName(nvml_gpu(i), out(), 96) for i in (0, 1, 0, 1, 1)]
            return [names, cuda.cuInit(0)]

        faults = "nvmlDeviceGetName@1#2=15,cuInit=999"
        self.assertEqual(run_on("two_t4", work, FAKE_NVIDIA_FAULTS=faults), [[0, 0, 0, 15, 0], 999])

    def test_a_fault_counts_gpus_as_the_file_does(self):
        def work():
            cuda.must("cuInit", 0)
            return [cuda.cuDevicePrimaryCtxRetain(out(), ordinal) for ordinal in range(3)]

        self.assertEqual(run_on("mixed", work, FAKE_NVIDIA_FAULTS="*@0=46"), [0, 0, 46])

    def test_crash_and_hang(self):
        def work():
            signal.alarm(1)
            return nvml.nvmlInit_v2()

        self.assertEqual(run_on("two_t4", nvml_gpu, FAKE_NVIDIA_FAULTS="*=crash"), "SIGSEGV")
        self.assertEqual(run_on("two_t4", work, FAKE_NVIDIA_FAULTS="*=hang"), "SIGALRM")

    def test_a_mistyped_fault_aborts(self):
        self.assertEqual(run_on("two_t4", nvml_gpu, FAKE_NVIDIA_FAULTS="cuInit=hung"), "SIGABRT")

    def test_the_log_tells_what_was_woken(self):
        def work():
            nvml_gpu()
            enter(1)
            cuda.get("cuDevicePrimaryCtxRetain", 1)
            return os.getpid()

        with tempfile.NamedTemporaryFile("r") as log:
            process = run_on("two_t4", work, FAKE_NVIDIA_LOG=log.name)
            events = ["nvmlInit", "cuInit", f"context {uuids('two_t4')[1]}"]
            self.assertEqual(log.read(), "".join(f"{process} {event}\n" for event in events))


if __name__ == "__main__":
    unittest.main()
