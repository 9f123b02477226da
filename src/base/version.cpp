#include "coreyard/version.hpp"

namespace coreyard {

std::string_view version() { return COREYARD_VERSION; }

}  // namespace coreyard
