#pragma once

#include <optional>
#include <string_view>

// How a test steers and observes either library. README.md gives the formats.

namespace fake_nvidia {

/// Ends an entry point, which returns `status`.
struct Failure {
  int status;
};

inline void require(bool condition, int status) {
  if (!condition) throw Failure{status};
}

/// Runs the body of an entry point, and gives its status.
template <typename Body>
int status_of(const Body& body) {
  try {
    body();
    return 0;
  } catch (const Failure& failure) {
    return failure.status;
  }
}

/// Fails, hangs or crashes if FAKE_NVIDIA_FAULTS says so. An entry point calls this first with no
/// card, then once more if it learns which card it concerns.
void inject_fault(std::string_view function, std::optional<int> card = std::nullopt);

/// Appends a line to FAKE_NVIDIA_LOG.
void log_event(std::string_view event);

/// Aborts, so that a mistake in a test's setup cannot pass for a driver's error.
[[noreturn]] void refuse_setup(std::string_view reason);

}  // namespace fake_nvidia
