#include "base/environment.hpp"

#include <unistd.h>

#include <string_view>

namespace coreyard {

Environment Environment::current() {
  Environment environment;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const auto at = text.find('='); at != std::string_view::npos) {
      environment.variables.emplace(text.substr(0, at), text.substr(at + 1));
    }
  }
  return environment;
}

std::optional<std::string> Environment::get(const std::string& name) const {
  const auto found = variables.find(name);
  if (found == variables.end()) return std::nullopt;
  return found->second;
}

}  // namespace coreyard
