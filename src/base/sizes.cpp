#include "base/sizes.hpp"

#include <fmt/core.h>

#include <array>

namespace coreyard {

std::string format_bytes(std::uint64_t bytes) {
  if (bytes < KiB) return fmt::format("{} B", bytes);
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double value = static_cast<double>(bytes) / KiB;
  std::size_t unit = 0;
  for (; value >= 1023.95; ++unit) value /= KiB;
  return fmt::format("{:.1f} {}", value, units.at(unit));
}

}  // namespace coreyard
