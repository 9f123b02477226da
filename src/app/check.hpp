#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/exercise.hpp"

namespace coreyard::app {

struct DeviceCheck {
  Target target;
  std::optional<Measurements> measurements;  ///< Set if it passed.
  std::string error;
};

struct CheckReport {
  Machine machine;
  std::vector<DeviceCheck> devices;
  std::optional<std::string> reason;  ///< Why `best` chose these.
  std::vector<std::string> errors;    ///< What kept devices off the list.

  bool ok() const;
};

/// Proves each device of `backend`; by default the CPU and every visible GPU.
CheckReport check(std::optional<Backend> backend);

/// What `coreyard` shows when asked nothing.
struct Overview {
  Machine machine;
  BackendChoice choice;
  float a = 1;
  float b = 2;
  float sum = 0;
};

/// Adds on the device that `best` picks. If that one fails, it records why and picks again.
Overview overview();

}  // namespace coreyard::app
