#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "coreyard/export.hpp"

namespace coreyard {

/// A set of the kernel's CPU numbers, in ascending order.
class COREYARD_API CpuList {
 public:
  CpuList() = default;
  explicit CpuList(std::vector<int> cpus);

  /// Reads the kernel's notation, "0-3,8". Throws InvalidArgument, naming the bad entry.
  static CpuList parse(std::string_view text);
  std::string to_string() const;

  bool contains(int cpu) const;
  bool empty() const { return cpus_.empty(); }
  std::size_t size() const { return cpus_.size(); }
  auto begin() const { return cpus_.begin(); }
  auto end() const { return cpus_.end(); }

  bool operator==(const CpuList&) const = default;

 private:
  std::vector<int> cpus_;
};

}  // namespace coreyard
