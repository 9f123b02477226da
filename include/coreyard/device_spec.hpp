#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "coreyard/export.hpp"

namespace coreyard {

/// A device name, whole or partial, in TensorFlow's grammar: "/cpu:1", "GPU", "/device:GPU:*",
/// "/job:localhost/replica:0/task:0/device:GPU:0". "cuda:0" is read as "GPU:0".
struct COREYARD_API DeviceSpec {
  std::optional<std::string> job;
  std::optional<std::int64_t> replica;
  std::optional<std::int64_t> task;
  std::optional<std::string> device_type;
  std::optional<std::int64_t> device_index;

  /// Throws InvalidArgument, naming the part that it cannot read.
  static DeviceSpec parse(std::string_view name);

  /// The canonical spelling.
  std::string to_string() const;

  /// This, with each field that `inner` sets taken from there: how scopes nest.
  DeviceSpec merged(const DeviceSpec& inner) const;

  bool operator==(const DeviceSpec&) const = default;
};

}  // namespace coreyard
