#pragma once

#include <cstdint>
#include <string>

namespace coreyard {

inline constexpr std::uint64_t KiB = 1024;
inline constexpr std::uint64_t MiB = 1024 * KiB;
inline constexpr std::uint64_t GiB = 1024 * MiB;

/// "512 B", "1.5 MiB", "79.6 GiB".
std::string format_bytes(std::uint64_t bytes);

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t step) {
  return (value + step - 1) / step * step;
}

}  // namespace coreyard
