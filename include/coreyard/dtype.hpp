#pragma once

#include <concepts>
#include <cstddef>
#include <string_view>

namespace coreyard {

/// The type of a tensor's elements.
enum class DType { float32, float64, int32, int64 };

constexpr std::size_t size_of(DType type) {
  return type == DType::float32 || type == DType::int32 ? 4 : 8;
}

constexpr std::string_view to_string(DType type) {
  switch (type) {
    case DType::float32: return "float32";
    case DType::float64: return "float64";
    case DType::int32: return "int32";
    case DType::int64: break;
  }
  return "int64";
}

/// A C++ type that a tensor can hold.
template <typename T>
concept Element = std::same_as<T, float> || std::same_as<T, double> ||
    (std::signed_integral<T> && (sizeof(T) == 4 || sizeof(T) == 8));

template <Element T>
inline constexpr DType dtype_of = std::floating_point<T>
                                      ? (sizeof(T) == 4 ? DType::float32 : DType::float64)
                                      : (sizeof(T) == 4 ? DType::int32 : DType::int64);

}  // namespace coreyard
