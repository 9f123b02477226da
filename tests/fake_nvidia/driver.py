"""Thin ctypes access to whichever libcuda and NVML the loader finds."""

import ctypes as c
import json
import os
import signal
from ctypes import byref, c_int, c_size_t, c_uint, c_uint64

MiB = 1 << 20

ADD_PTX = b"""
.version 6.0
.target sm_50
.address_size 64
.visible .entry add_i32(.param .u64 out, .param .u64 a, .param .u64 b, .param .u64 count,
                        .param .u64 b_step)
{
  .reg .pred %p; .reg .u32 %r<2>; .reg .u64 %d<7>;
  ld.param.u64 %d0, [out]; ld.param.u64 %d1, [a]; ld.param.u64 %d2, [b];
  ld.param.u64 %d3, [count]; ld.param.u64 %d4, [b_step];
  shl.b64 %d4, %d4, 2;
next:
  setp.eq.u64 %p, %d3, 0; @%p ret;
  ld.global.u32 %r0, [%d1]; ld.global.u32 %r1, [%d2];
  add.u32 %r0, %r0, %r1; st.global.u32 [%d0], %r0;
  add.u64 %d0, %d0, 4; add.u64 %d1, %d1, 4; add.u64 %d2, %d2, %d4; sub.u64 %d3, %d3, 1;
  bra next;
}
"""


class Library:
    """`library.name(...)` gives the status. Python integers travel as 64 bits."""

    def __init__(self, soname):
        self.soname = soname

    def __getattr__(self, name):
        function = getattr(c.CDLL(self.soname), name)
        return lambda *args: function(*(c_uint64(a) if isinstance(a, int) else a for a in args))

    def get(self, name, *args, kind=c_uint64):
        """The value that a call leaves in its first argument."""
        value = kind()
        self.must(name, byref(value), *args)
        return value.value

    def read(self, name, *args, kind=c_uint64):
        """The value that a call leaves in its last argument."""
        value = kind()
        self.must(name, *args, byref(value))
        return value.value

    def must(self, name, *args):
        status = getattr(self, name)(*args)
        assert status == 0, f"{name} gave {status}"


cuda = Library("libcuda.so.1")
nvml = Library("libnvidia-ml.so.1")


def out():
    """Room for a result that nobody reads."""
    return c.create_string_buffer(256)


def nvml_text(name, *args):
    text = out()
    nvml.must(name, *args, text, 96)
    return text.value.decode()


def nvml_gpu(index=0):
    nvml.must("nvmlInit_v2")
    return nvml.read("nvmlDeviceGetHandleByIndex_v2", index)


def enter(ordinal=0):
    """Starts CUDA and makes a device's primary context current."""
    cuda.must("cuInit", 0)
    context = cuda.get("cuDevicePrimaryCtxRetain", ordinal)
    cuda.must("cuCtxPushCurrent_v2", context)
    return context


def upload(values):
    address = cuda.get("cuMemAlloc_v2", 4 * len(values))
    cuda.must("cuMemcpyHtoD_v2", address, (c_int * len(values))(*values), 4 * len(values))
    return address


def download(address, count):
    values = (c_int * count)()
    cuda.must("cuMemcpyDtoH_v2", values, address, 4 * count)
    return list(values)


def add_kernel():
    return cuda.get("cuModuleGetFunction", cuda.get("cuModuleLoadData", ADD_PTX), b"add_i32")


def launch(kernel, arguments, stream=0, grid=1, block=1):
    values = [c_uint64(argument) for argument in arguments]
    pointers = (c.c_void_p * len(values))(*map(c.addressof, values))
    return cuda.cuLaunchKernel(kernel, grid, 1, 1, block, 1, 1, 0, stream, pointers, None)


def allocation_properties(ordinal=0):
    """CUmemAllocationProp: pinned, on the device."""
    return (c_uint * 8)(1, 0, 1, ordinal)


def read_write(ordinal=0):
    """CUmemAccessDesc."""
    return (c_uint * 3)(1, ordinal, 3)


def free_bytes():
    return cuda.get("cuMemGetInfo_v2", out(), kind=c_size_t)


def in_child(work):
    """What `work` returns in a forked child, or the exception or signal that ends it."""
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            signal.alarm(60)
            try:
                answer = work()
            except (AssertionError, AttributeError, OSError) as error:
                answer = repr(error)
            os.write(writer, json.dumps(answer).encode())
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        text = pipe.read()
    status = os.waitpid(child, 0)[1]
    if os.WIFSIGNALED(status):
        return signal.Signals(os.WTERMSIG(status)).name
    return json.loads(text) if text else "ended without an answer"
