coreyard_module(backends
  SOURCES cpu/add_kernels.cpp cpu/cpu_device.cpp cpu/pages.cpp
  USES coreyard_base coreyard_vendor)
