#pragma once

#include <cstddef>

namespace coreyard {

/// The type of a tensor's elements.
enum class DType { float32, float64, int32, int64 };

constexpr std::size_t size_of(DType type) {
  return type == DType::float32 || type == DType::int32 ? 4 : 8;
}

}  // namespace coreyard
