#pragma once

#include <map>
#include <optional>
#include <string>

namespace coreyard {

/// Environment variables as a value.
struct Environment {
  static Environment current();

  std::optional<std::string> get(const std::string& name) const;

  std::map<std::string, std::string> variables;
};

}  // namespace coreyard
