#pragma once

#include <string_view>

#include "coreyard/export.hpp"

namespace coreyard {

/// The version of the library that is loaded, such as "0.1.0".
COREYARD_API std::string_view version();

}  // namespace coreyard
