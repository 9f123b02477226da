#include "backends/driver_lifetime.hpp"

#include <atomic>
#include <cstdlib>

namespace coreyard::backends {
namespace {

std::atomic<bool> exiting = false;

}  // namespace

void DriverLifetime::watch_for_exit() {
  std::atexit([] { exiting = true; });
}

bool DriverLifetime::may_release() const { return !exiting && !forked(); }

}  // namespace coreyard::backends
