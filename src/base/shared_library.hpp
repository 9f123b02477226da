#pragma once

#include <string>

namespace coreyard {

/// A library opened at run time. It is never closed: drivers keep threads and exit handlers, and
/// buffers may be freed after exit has begun.
class SharedLibrary {
 public:
  explicit SharedLibrary(const char* name);

  /// Whether the loader would find `name`. Runs none of its code.
  static bool exists(const char* name);

  explicit operator bool() const { return handle_ != nullptr; }

  /// Why it did not open, in the loader's words.
  const std::string& error() const { return error_; }

  /// The file that was loaded, with links resolved.
  std::string path() const;

  /// Points `function` at the symbol, or at null. Returns whether the symbol exists.
  template <typename Function>
  bool bind(const char* symbol, Function*& function) const {
    function = reinterpret_cast<Function*>(find(symbol));
    return function != nullptr;
  }

 private:
  void* find(const char* symbol) const;

  void* handle_;
  std::string error_;
};

}  // namespace coreyard
