#include "base/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <system_error>

#include "coreyard/errors.hpp"

namespace coreyard {
namespace {

/// Reads to the end or to `limit`. On failure errno is set.
std::optional<std::string> read_up_to(const Descriptor& file, std::size_t limit) {
  std::string content;
  std::array<char, 16 * KiB> buffer;
  while (content.size() < limit) {
    const auto count =
        read(file.get(), buffer.data(), std::min(buffer.size(), limit - content.size()));
    if (count == 0) break;
    if (count > 0) {
      content.append(buffer.data(), count);
    } else if (errno != EINTR) {
      return std::nullopt;
    }
  }
  return content;
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::string error_text(int error) { return std::generic_category().message(error); }

std::optional<std::string> read_file(const std::string& path, std::size_t limit) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return read_up_to(file, limit);
}

std::optional<std::string> read_value(const std::string& path) {
  const std::string content = read_file(path, 4 * KiB).value_or("");
  const std::string_view value = trim(content.c_str());  // Some kernels pad with zero bytes.
  if (value.empty()) return std::nullopt;
  return std::string(value);
}

std::string read_input(const std::string& path, std::size_t limit) {
  // Opening without blocking makes a FIFO that has no writer read as empty.
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  std::optional<std::string> content;
  if (file && fcntl(file.get(), F_SETFL, 0) == 0) content = read_up_to(file, limit + 1);
  if (!content) {
    const std::string reason = error_text(errno);
    throw InvalidArgument(fmt::format("cannot read {}: {}", printable(path), reason));
  }
  if (content->size() > limit) {
    throw InvalidArgument(
        fmt::format("{} is larger than the limit of {}", printable(path), format_bytes(limit)));
  }
  return std::move(*content);
}

bool write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const auto count = write(descriptor, text.data(), text.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) text.remove_prefix(count);
  }
  return true;
}

std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> names;
  if (DIR* folder = opendir(path.c_str())) {
    while (const dirent* entry = readdir(folder)) {
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
    }
    closedir(folder);
  }
  std::sort(names.begin(), names.end(), [](const std::string& a, const std::string& b) {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  });
  return names;
}

std::optional<std::string> link_name(const std::string& path) {
  std::array<char, PATH_MAX> buffer;
  const auto length = readlink(path.c_str(), buffer.data(), buffer.size());
  if (length <= 0) return std::nullopt;
  const std::string_view target(buffer.data(), length);
  return std::string(target.substr(target.rfind('/') + 1));
}

std::optional<std::string> real_path(const std::string& path) {
  std::array<char, PATH_MAX> buffer;
  if (realpath(path.c_str(), buffer.data()) == nullptr) return std::nullopt;
  return buffer.data();
}

bool path_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

}  // namespace coreyard
