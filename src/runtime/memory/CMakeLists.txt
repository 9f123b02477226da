coreyard_module(pool
  SOURCES arena.cpp host_resource.cpp placement.cpp pool.cpp region.cpp stream_order.cpp
  USES coreyard_base)
# As one unit, the common case of allocating or freeing inlines into one function.
set_target_properties(coreyard_pool PROPERTIES UNITY_BUILD ON)
