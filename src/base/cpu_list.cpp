#include "coreyard/cpu_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "coreyard/errors.hpp"

namespace coreyard {
namespace {

// Eight times the kernel's largest NR_CPUS. It keeps "0-2000000000" from filling memory.
constexpr int last_cpu = 65535;

std::pair<int, int> parse_range(std::string_view entry) {
  const auto dash = entry.find('-');
  const auto first = parse_integer<int>(entry.substr(0, dash));
  const auto last =
      dash == std::string_view::npos ? first : parse_integer<int>(entry.substr(dash + 1));
  if (!first || !last || *last < *first || *last > last_cpu) {
    throw InvalidArgument(
        fmt::format("'{}' is not a CPU number (0 to {}) or a rising range such as 0-3",
                    printable(trim(entry).substr(0, 40)), last_cpu));
  }
  return {*first, *last};
}

}  // namespace

CpuList::CpuList(std::vector<int> cpus) : cpus_(std::move(cpus)) {
  std::sort(cpus_.begin(), cpus_.end());
  cpus_.erase(std::unique(cpus_.begin(), cpus_.end()), cpus_.end());
}

CpuList CpuList::parse(std::string_view text) {
  CpuList list;
  if (trim(text).empty()) return list;
  std::vector<std::pair<int, int>> ranges;
  for (const std::string_view entry : split(text, ',')) ranges.push_back(parse_range(entry));
  std::sort(ranges.begin(), ranges.end());
  int next = 0;
  for (const auto& [first, last] : ranges) {
    for (next = std::max(next, first); next <= last; ++next) list.cpus_.push_back(next);
  }
  return list;
}

std::string CpuList::to_string() const {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < cpus_.size(); first = ++last) {
    while (last + 1 < cpus_.size() && cpus_[last + 1] == cpus_[last] + 1) ++last;
    ranges.push_back(first == last ? std::to_string(cpus_[first])
                                   : fmt::format("{}-{}", cpus_[first], cpus_[last]));
  }
  return join(ranges, ",");
}

bool CpuList::contains(int cpu) const {
  return std::binary_search(cpus_.begin(), cpus_.end(), cpu);
}

}  // namespace coreyard
