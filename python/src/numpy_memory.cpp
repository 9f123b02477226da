#include "bindings.hpp"

namespace coreyard::python {

void bind_numpy_memory(nb::module_& /*module*/) {}

}  // namespace coreyard::python
