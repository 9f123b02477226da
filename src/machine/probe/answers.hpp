#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "machine/host.hpp"

// Why NVIDIA's libraries are asked in another process: a sick driver blocks in the kernel, where no
// timer or signal reaches; cuInit would spoil CUDA for the caller's forked children; and the stubs
// print to standard output. The probe writes "subject<tab>key<tab>value" lines as it learns each
// fact, so that all it learnt survives a hang or a crash.

namespace coreyard::probe {

/// What was said about one subject: "nvml", "cuda", "gpu 0" or "gpu 0 slice 1".
struct Facts {
  std::optional<std::string> text(const std::string& key) const;

  template <typename T>
  std::optional<T> number(const std::string& key) const {
    return parse_integer<T>(text(key).value_or(""));
  }

  std::map<std::string, std::string> values;
};

struct Answers {
  /// Empty for a subject that never came up.
  const Facts& about(const std::string& subject) const;

  std::map<std::string, Facts> subjects;
  HelperResult::Ending ending = HelperResult::Ending::exited;
  std::string mishap;  ///< For answers that stop short: "did not answer within 10 s".
};

/// Runs the probe, for at most COREYARD_DRIVER_TIMEOUT seconds. Throws InvalidArgument only where
/// that variable is malformed.
Answers ask(const Host& host, std::vector<std::string> question);

}  // namespace coreyard::probe
