"""What the interview asks. Each question runs in a process that has not touched the driver."""

import ctypes as c
import os
from ctypes import byref, c_int

from driver import (
    ADD_PTX,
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
    out,
    read_write,
    upload,
)

PAGE = 2 * MiB

# {uuid} is the GPU's, without "GPU-", and {uuid:.8} its first eight characters. It is also spelled
# in {upper} case, {bare} of dashes, and as the {tail} after two digits. {other} belongs to no GPU.
MASKS = [
    "", " ", ",", "0", "1", "-1", "0,0", "0,1", "0,1,0", "0,1,1", "0,-1", "0,-1,0", "1,0", "-1,0",
    " 0", "\t0", "0 ", "0, 0", "0 ,0", "0 0", "+0", "-0", "00", "0,00", "0x", "0x0", "0x1", "0.5",
    "0gpu", "0gpu,0", "0,", "0,,0", ",0", "0;1", "0;0", "0,x", "0,x,0", "4294967296",
    "18446744073709551616", "all", "none", "void", "NoDevFiles", '"0"', "'0'", '""', "[0]",
    "GPU-{uuid}", "GPU-{uuid:.1}", "GPU-{uuid:.2}", "GPU-{uuid:.3}", "GPU-{uuid:.8}",
    "GPU-{uuid:.9}", "GPU-{uuid:.11}", "GPU-", "GPU", "G", "GPU-{upper}", "gpu-{uuid}",
    "GPU-{bare}", "GPU-{bare:.12}", "GPU{uuid}", "GPU--{uuid}", "GPU-{uuid:.2}-{tail}",
    "GPU-{uuid}x", "GPU-{uuid}0", "GPU-{uuid} ", " GPU-{uuid}", "GPU-{uuid:.8}x", "GPU-{uuid:.8} ",
    "GPU-{uuid},", '"GPU-{uuid}"', "GPU-{uuid},GPU-{uuid}", "GPU-{uuid},GPU-{uuid:.8}",
    "GPU-{uuid}, GPU-{uuid}", "GPU-{uuid},0", "GPU-{uuid},0,0", "0,GPU-{uuid}", "0,GPU-{uuid},0",
    "GPU-{other}", "GPU-{other},GPU-{uuid}", "GPU-{uuid},GPU-{other}",
    "GPU-{uuid},GPU-{other},GPU-{uuid}", "GPU-{other},0", "MIG-{uuid}", "MIG-{uuid:.8}", "MIG-",
    "MIG-GPU-{uuid}", "MIG-GPU-{uuid}/0/0", "MIG-{other}", "MIG-{other},GPU-{uuid}",
    "GPU-{uuid},MIG-{other}", "0,MIG-{other}", "GPU-{uuid},MIG-{uuid}", "-4294967296",
    "0,4294967296", "GPU-{uuid:.35}x", "GPU-{uuid}x,GPU-{uuid}", "GPU-{uuid},,GPU-{uuid}",
    "GPU-{uuid};GPU-{other}", "GPU-{uuid}/0/0", "0,0,x", "GPU- {uuid}", "GPU-0x{uuid}",
]  # fmt: skip
ORDERS = ["PCI_BUS_ID", "FASTEST_FIRST", "pci_bus_id", "fastest_first", "PCI_BUS_ID ", "bad", ""]
CUDA_ERRORS = [
    0, 1, 2, 3, 4, 34, 46, 100, 101, 200, 201, 209, 218, 222, 400, 500, 600, 700, 709, 716, 801,
    802, 803, 804, 999, 12345,
]  # fmt: skip


def start():
    """cuInit's status, and the number of devices."""
    count = c_int()
    status = cuda.cuInit(0)
    cuda.cuDeviceGetCount(byref(count))
    return [status, count.value]


def before_init():
    yield "version", cuda.cuDriverGetVersion(out())
    yield "count", cuda.cuDeviceGetCount(out())
    yield "retain", cuda.cuDevicePrimaryCtxRetain(out(), 0)
    yield "current", cuda.cuCtxGetCurrent(out())
    yield "allocate", cuda.cuMemAlloc_v2(out(), 4)
    yield "flags", cuda.cuInit(1)
    yield "then", start()


def after_failed_init():
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    yield "init", cuda.cuInit(0)
    yield "count", cuda.cuDeviceGetCount(out())
    os.environ["CUDA_VISIBLE_DEVICES"] = "0"
    yield "child", in_child(start)
    yield "again", start()


def bad_order_and_empty_mask():
    os.environ.update(CUDA_DEVICE_ORDER="bad", CUDA_VISIBLE_DEVICES="")
    yield "init", start()


def mask_is_read_at_init():
    cuda.cuDriverGetVersion(out())
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    yield "set after loading", in_child(start)
    os.environ["CUDA_VISIBLE_DEVICES"] = "0"
    cuda.cuInit(0)
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    yield "set after init", start()


def error_texts():
    for code in CUDA_ERRORS:
        name, text = c.c_char_p(), c.c_char_p()
        status = cuda.cuGetErrorName(code, byref(name))
        cuda.cuGetErrorString(code, byref(text))
        yield f"cuda {code}", status or f"{name.value.decode()}: {text.value.decode()}"
    describe = c.CDLL(nvml.soname).nvmlErrorString
    describe.restype = c.c_char_p
    for code in (0, 1, 2, 3, 4, 6, 7, 9, 10, 12, 13, 15, 16, 17, 18, 999, 12345):
        yield f"nvml {code}", describe(code).decode()


def devices():
    cuda.cuInit(0)
    yield "get past the end", cuda.cuDeviceGet(out(), 1)
    yield "name past the end", cuda.cuDeviceGetName(out(), 99, 1)
    yield "retain past the end", cuda.cuDevicePrimaryCtxRetain(out(), 1)
    yield "null count", cuda.cuDeviceGetCount(None)
    yield "unknown attribute", cuda.cuDeviceGetAttribute(out(), 9999, 0)
    text = out()
    yield "short name", [cuda.cuDeviceGetName(text, 4, 0), text.value.decode()]
    yield "bus id", [cuda.cuDeviceGetPCIBusId(text, 99, 0), len(text.value)]
    yield "short bus id", cuda.cuDeviceGetPCIBusId(out(), 4, 0)
    for attribute in (1, 2, 5, 10, 41, 102):
        yield f"attribute {attribute}", cuda.get("cuDeviceGetAttribute", attribute, 0, kind=c_int)


def without_context():
    cuda.cuInit(0)
    yield "current", cuda.get("cuCtxGetCurrent")
    yield "pop", cuda.cuCtxPopCurrent_v2(out())
    yield "push null", cuda.cuCtxPushCurrent_v2(0)
    yield "release", cuda.cuDevicePrimaryCtxRelease_v2(0)
    yield "allocate", cuda.cuMemAlloc_v2(out(), 4)
    yield "memory info", cuda.cuMemGetInfo_v2(out(), out())
    yield "stream", cuda.cuStreamCreate(out(), 1)
    yield "event", cuda.cuEventCreate(out(), 2)
    yield "module", cuda.cuModuleLoadData(out(), ADD_PTX)
    yield "synchronize", cuda.cuCtxSynchronize()
    yield "reserve", cuda.cuMemAddressReserve(out(), PAGE, 0, 0, 0)
    yield "create", cuda.cuMemCreate(out(), PAGE, allocation_properties(), 0)
    yield "set null", cuda.cuCtxSetCurrent(0)
    base = cuda.get("cuMemAddressReserve", PAGE, 0, 0, 0)
    page = cuda.get("cuMemCreate", PAGE, allocation_properties(), 0)
    yield "map", cuda.cuMemMap(base, PAGE, 0, page, 0)
    yield "access", cuda.cuMemSetAccess(base, PAGE, read_write(), 1)
    yield "unmap", cuda.cuMemUnmap(base, PAGE)
    yield "active", cuda.read("cuDevicePrimaryCtxGetState", 0, out(), kind=c_int)


def after_pop():
    enter()
    memory, kernel, module = upload([1]), add_kernel(), cuda.get("cuModuleLoadData", ADD_PTX)
    stream, event = cuda.get("cuStreamCreate", 1), cuda.get("cuEventCreate", 2)
    cuda.must("cuCtxPopCurrent_v2", None)
    yield "copy", cuda.cuMemcpyDtoH_v2(out(), memory, 4)
    yield "copy on a stream", cuda.cuMemcpyDtoHAsync_v2(out(), memory, 4, stream)
    yield "fill on a stream", cuda.cuMemsetD8Async(memory, 0, 4, stream)
    yield "launch", launch(kernel, [memory] * 3 + [1, 1], stream)
    yield "record", cuda.cuEventRecord(event, stream)
    yield "wait", cuda.cuStreamWaitEvent(stream, event, 0)
    yield "synchronize event", cuda.cuEventSynchronize(event)
    yield "query event", cuda.cuEventQuery(event)
    yield "synchronize stream", cuda.cuStreamSynchronize(stream)
    yield "synchronize null stream", cuda.cuStreamSynchronize(0)
    yield "function", cuda.cuModuleGetFunction(out(), module, b"add_i32")
    yield "unload", cuda.cuModuleUnload(module)
    yield "destroy event", cuda.cuEventDestroy_v2(event)
    yield "destroy stream", cuda.cuStreamDestroy_v2(stream)
    yield "free", cuda.cuMemFree_v2(memory)


def after_release():
    context = enter()
    memory = upload([1])
    yield "same context", cuda.get("cuDevicePrimaryCtxRetain", 0) == context
    for count in ("first", "last"):
        cuda.must("cuDevicePrimaryCtxRelease_v2", 0)
        active = cuda.read("cuDevicePrimaryCtxGetState", 0, out(), kind=c_int)
        yield count, [active, cuda.cuMemAlloc_v2(out(), 4)]
    yield "revived", cuda.get("cuDevicePrimaryCtxRetain", 0) == context
    yield "old memory", cuda.cuMemFree_v2(memory)


def memory():
    enter()
    total = cuda.get("cuDeviceTotalMem_v2", 0)
    yield "totals agree", cuda.read("cuMemGetInfo_v2", out()) == total
    yield "nothing", cuda.cuMemAlloc_v2(out(), 0)
    yield "everything", cuda.cuMemAlloc_v2(out(), total)
    yield "absurd", cuda.cuMemAlloc_v2(out(), 1 << 62)
    before = free_bytes()
    block = cuda.get("cuMemAlloc_v2", 5 * MiB)
    yield "cost of 5 MiB", (before - free_bytes()) // MiB
    small = cuda.get("cuMemAlloc_v2", 100)
    yield "alignment", small % 256
    yield "host read", in_child(lambda: c_int.from_address(block).value)
    yield "read to the end", cuda.cuMemcpyDtoH_v2(out(), small + 96, 4)
    yield "read past the end", cuda.cuMemcpyDtoH_v2(out(), small + 96, 8)
    yield "write past the end", cuda.cuMemcpyHtoDAsync_v2(small + 96, out(), 8, 0)
    yield "copy past the end", cuda.cuMemcpyDtoDAsync_v2(block, small, 104, 0)
    yield "fill past the end", cuda.cuMemsetD8Async(small, 0, 101, 0)
    yield "copy nothing", cuda.cuMemcpyHtoDAsync_v2(0, None, 0, 0)
    yield "fill nothing", cuda.cuMemsetD8Async(0, 0, 0, 0)
    yield "free null", cuda.cuMemFree_v2(0)
    yield "free the middle", cuda.cuMemFree_v2(block + 256)
    yield "free", cuda.cuMemFree_v2(block)
    yield "free twice", cuda.cuMemFree_v2(block)
    yield "read freed", cuda.cuMemcpyDtoH_v2(out(), block, 4)


def virtual_memory():
    enter()
    properties = allocation_properties()
    yield "granularity", [cuda.get("cuMemGetAllocationGranularity", properties, o) for o in (0, 1)]
    yield "reserve odd", cuda.cuMemAddressReserve(out(), PAGE + 4096, 0, 0, 0)
    yield "reserve nothing", cuda.cuMemAddressReserve(out(), 0, 0, 0, 0)
    yield "reserve 1 TiB", cuda.cuMemAddressReserve(out(), 1 << 40, 0, 0, 0)
    yield "reserve absurd", cuda.cuMemAddressReserve(out(), 1 << 60, 0, 0, 0)
    yield "create odd", cuda.cuMemCreate(out(), MiB, properties, 0)
    yield "create too much", cuda.cuMemCreate(out(), 1 << 39, properties, 0)
    yield "create elsewhere", cuda.cuMemCreate(out(), PAGE, allocation_properties(1), 0)
    base = cuda.get("cuMemAddressReserve", 8 * PAGE, 0, 0, 0)
    yield "alignment", base % PAGE
    before = free_bytes()
    first, second = (cuda.get("cuMemCreate", 2 * PAGE, properties, 0) for _ in range(2))
    yield "cost", (before - free_bytes()) // MiB
    yield "map unaligned", cuda.cuMemMap(base + 4096, 2 * PAGE, 0, first, 0)
    yield "map too much", cuda.cuMemMap(base, 3 * PAGE, 0, first, 0)
    yield "map with an offset", cuda.cuMemMap(base + 6 * PAGE, PAGE, PAGE, first, 0)
    yield "map a part", cuda.cuMemMap(base + 5 * PAGE, PAGE, 0, first, 0)
    yield "access unmapped", cuda.cuMemSetAccess(base, 2 * PAGE, read_write(), 1)
    yield "map", cuda.cuMemMap(base, 2 * PAGE, 0, first, 0)
    yield "map over", cuda.cuMemMap(base, 2 * PAGE, 0, second, 0)
    yield "map next", cuda.cuMemMap(base + 2 * PAGE, 2 * PAGE, 0, second, 0)
    yield "copy without access", cuda.cuMemcpyDtoH_v2(out(), base, 4)
    yield "access a part", cuda.cuMemSetAccess(base, PAGE, read_write(), 1)
    yield "access too much", cuda.cuMemSetAccess(base, 5 * PAGE, read_write(), 1)
    yield "access both", cuda.cuMemSetAccess(base, 4 * PAGE, read_write(), 1)
    yield "release mapped", [cuda.cuMemRelease(first), cuda.cuMemRelease(second)]
    yield "fill across", cuda.cuMemsetD8Async(base + 2 * PAGE - 4, 1, 8, 0)
    yield "read across", download(base + 2 * PAGE - 4, 2)
    yield "read past the mapping", cuda.cuMemcpyDtoH_v2(out(), base + 4 * PAGE - 4, 8)
    yield "free addresses in use", cuda.cuMemAddressFree(base, 8 * PAGE)
    yield "unmap a part", cuda.cuMemUnmap(base, PAGE)
    yield "unmap both", cuda.cuMemUnmap(base, 4 * PAGE)
    yield "cost after", (before - free_bytes()) // MiB
    yield "unmap twice", cuda.cuMemUnmap(base, 4 * PAGE)
    yield "unmap unreserved", cuda.cuMemUnmap(PAGE, PAGE)
    yield "free some addresses", cuda.cuMemAddressFree(base, PAGE)
    yield "free addresses", cuda.cuMemAddressFree(base, 8 * PAGE)


def streams():
    enter()
    yield "bad flags", [cuda.cuStreamCreate(out(), 64), cuda.cuEventCreate(out(), 64)]
    first, second = (cuda.get("cuStreamCreate", 1) for _ in range(2))
    event = cuda.get("cuEventCreate", 2)
    yield "unrecorded", [cuda.cuEventQuery(event), cuda.cuStreamWaitEvent(first, event, 0)]
    yield "null event", cuda.cuEventRecord(0, first)
    yield "destroy null", [cuda.cuStreamDestroy_v2(0), cuda.cuEventDestroy_v2(0)]
    memory, host = cuda.get("cuMemAlloc_v2", 8), (c_int * 2)(1, 2)
    cuda.must("cuMemcpyHtoDAsync_v2", memory, host, 8, first)
    host[:] = [0, 0]
    cuda.must("cuEventRecord", event, first)
    cuda.must("cuStreamWaitEvent", second, event, 0)
    cuda.must("cuMemcpyDtoHAsync_v2", host, memory, 8, second)
    yield "pageable copies need no wait", list(host)
    yield "query", [cuda.cuEventQuery(event), cuda.cuStreamQuery(first)]


def kernels():
    enter()
    yield "not PTX", cuda.cuModuleLoadData(out(), b"not a module")
    yield "unfinished", cuda.cuModuleLoadData(out(), ADD_PTX[:-3])
    yield "future PTX", cuda.cuModuleLoadData(out(), ADD_PTX.replace(b"6.0", b"99.0"))
    newer = ADD_PTX.replace(b"6.0", b"8.7").replace(b"sm_50", b"sm_120")
    yield "future GPU", cuda.cuModuleLoadData(out(), newer)
    yield "leading comment", cuda.cuModuleLoadData(out(), b"// Sums." + ADD_PTX)
    yield "no entry", cuda.cuModuleGetFunction(out(), cuda.get("cuModuleLoadData", ADD_PTX), b"add")
    kernel, total, a, b = add_kernel(), upload([0, 0]), upload([1, 2]), upload([10, 20])
    for step in (0, 1):
        yield f"step {step}", [launch(kernel, [total, a, b, 2, step]), download(total, 2)]
    yield "empty grid", launch(kernel, [total, a, b, 2, 1], grid=0)
    yield "large block", launch(kernel, [total, a, b, 2, 1], block=1025)
    yield "null kernel", launch(0, [total, a, b, 2, 1])


def kernel_fault():
    context = enter()
    memory, module = upload([1]), cuda.get("cuModuleLoadData", ADD_PTX)
    stream, event = cuda.get("cuStreamCreate", 1), cuda.get("cuEventCreate", 2)
    base = cuda.get("cuMemAddressReserve", PAGE, 0, 0, 0)
    page = cuda.get("cuMemCreate", PAGE, allocation_properties(), 0)
    cuda.must("cuMemMap", base, PAGE, 0, page, 0)
    yield "launch without access", launch(add_kernel(), [base, memory, memory, 1, 1])
    yield "synchronize", cuda.cuCtxSynchronize()
    yield (
        "later",
        [cuda.cuMemAlloc_v2(out(), 4), cuda.cuMemFree_v2(memory), cuda.cuStreamCreate(out(), 1)],
    )
    yield "count", cuda.cuDeviceGetCount(out())
    yield "destroy", [cuda.cuEventDestroy_v2(event), cuda.cuStreamDestroy_v2(stream)]
    yield "unload", cuda.cuModuleUnload(module)
    yield "unmap", [cuda.cuMemUnmap(base, PAGE), cuda.cuMemRelease(page)]
    yield "pop and push", [cuda.cuCtxPopCurrent_v2(out()), cuda.cuCtxPushCurrent_v2(context)]
    yield "release", cuda.cuDevicePrimaryCtxRelease_v2(0)


def forks():
    cuda.cuDriverGetVersion(out())
    yield "after loading", in_child(start)
    gpu = nvml_gpu()
    yield "after nvmlInit", in_child(start)
    nvml.must("nvmlSystemGetCudaDriverVersion", out())
    yield "after NVML's CUDA version", in_child(start)
    nvml.must("nvmlDeviceGetCudaComputeCapability", gpu, out(), out())
    yield "after NVML's capability", in_child(start)
    yield "NVML's old handle", in_child(lambda: nvml.nvmlDeviceGetMemoryInfo(gpu, out()))
    yield "NVML again", in_child(lambda: nvml.nvmlDeviceGetMemoryInfo(nvml_gpu(), out()))
    cuda.cuInit(0)
    yield "after cuInit", in_child(start)
    enter()
    memory = upload([1])
    yield "free", in_child(lambda: cuda.cuMemFree_v2(memory))
    yield "version", in_child(lambda: cuda.cuDriverGetVersion(out()))
    yield "parent", download(memory, 1)


def management():
    yield "count before init", nvml.nvmlDeviceGetCount_v2(out())
    yield "version before init", nvml.nvmlSystemGetDriverVersion(out(), 80)
    yield "CUDA version before init", nvml.nvmlSystemGetCudaDriverVersion(out())
    yield "shutdown before init", nvml.nvmlShutdown()
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    gpu = nvml_gpu()
    yield "count under a mask", nvml.read("nvmlDeviceGetCount_v2")
    yield "past the end", nvml.nvmlDeviceGetHandleByIndex_v2(1, out())
    yield "null handle", nvml.nvmlDeviceGetName(0, out(), 96)
    yield "null result", nvml.nvmlDeviceGetMemoryInfo(gpu, None)
    yield (
        "short buffer",
        [nvml.nvmlDeviceGetName(gpu, out(), 4), nvml.nvmlDeviceGetUUID(gpu, out(), 40)],
    )
    yield "unversioned memory", nvml.nvmlDeviceGetMemoryInfo_v2(gpu, out())
    pci = out()
    nvml.must("nvmlDeviceGetPciInfo_v3", gpu, pci)
    yield "bus id lengths", [pci.raw.index(0), pci.raw[36:].index(0)]
    yield "MIG mode", nvml.read("nvmlDeviceGetMigMode", gpu, out())
    yield "most slices", nvml.read("nvmlDeviceGetMaxMigDeviceCount", gpu)
    yield "first slice", nvml.nvmlDeviceGetMigDeviceHandleByIndex(gpu, 0, out())
    nvml.must("nvmlInit_v2")
    for count in ("first", "last"):
        yield f"{count} shutdown", [nvml.nvmlShutdown(), nvml.nvmlDeviceGetName(gpu, out(), 96)]


QUESTIONS = [
    before_init, after_failed_init, bad_order_and_empty_mask, mask_is_read_at_init, error_texts,
    devices, without_context, after_pop, after_release, memory, virtual_memory, streams, kernels,
    forks, management, kernel_fault,
]  # fmt: skip
