#pragma once

#include <optional>
#include <string>
#include <variant>

namespace coreyard::cli {

/// --help or --version.
struct ShowText {
  std::string text;
};

struct ShowOverview {};

struct ListDevices {
  std::optional<std::string> sysroot;
  std::optional<std::string> machine_file;
};

struct CheckDevices {
  std::optional<std::string> backend;
};

struct Request {
  std::variant<ShowOverview, ShowText, ListDevices, CheckDevices> command;
  bool json = false;
};

/// Throws InvalidArgument for bad usage.
Request parse_arguments(int argc, const char* const* argv);

}  // namespace coreyard::cli
