#include "machine/host.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "base/files.hpp"

namespace coreyard {

int Host::device_error(const std::string& device) const {
  const std::string path = root + device;
  return !live || access(path.c_str(), R_OK | W_OK) == 0 ? 0 : errno;
}

std::string describe_device_error(const std::string& device, int error) {
  const char* cure = error == EACCES
                         ? "Join the group that owns it, usually render or video, and log in again."
                         : "Give the job or container the GPU, or recreate it if it had one.";
  return fmt::format("{} cannot be opened ({}). {}", device, error_text(error), cure);
}

}  // namespace coreyard
