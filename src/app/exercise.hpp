#pragma once

#include <cstdint>

#include "plan/backend_choice.hpp"

// Small jobs that prove a device. Both throw an Error if it fails or computes wrongly.

namespace coreyard::app {

float add_on(const Machine& machine, const Target& target, float a, float b);

struct Measurements {
  double startup_seconds = 0;  ///< From opening the device to its first result.
  double launch_seconds = 0;   ///< An add of one element, and the wait for it.
  double upload_bytes_per_second = 0;
  double download_bytes_per_second = 0;
  double add_bytes_per_second = 0;  ///< Counting both inputs and the output.
  std::uint64_t array_bytes = 0;
};

/// Copies random arrays to the device and within it, adds them there, and compares every element.
Measurements verify_and_measure(const Machine& machine, const Target& target);

}  // namespace coreyard::app
