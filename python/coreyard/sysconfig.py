"""How Coreyard itself was built."""

from collections import OrderedDict
from typing import Any

from . import _core

__all__ = ["get_build_info"]


def get_build_info() -> OrderedDict[str, Any]:
    """TensorFlow's keys. The CUDA and cuDNN versions are None: Coreyard needs only the driver."""
    build = _core.build_info()
    return OrderedDict(
        cpu_compiler=build.compiler,
        cpu_instruction_set=build.cpu_instruction_set,
        cuda_compute_capabilities=[build.cuda_target],
        cuda_version=None,
        cudnn_version=None,
        is_cuda_build=True,
        is_rocm_build=True,
        is_tensorrt_build=False,
    )
