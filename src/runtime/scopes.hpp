#pragma once

#include "coreyard/runtime.hpp"

namespace coreyard::detail {

/// The head of this thread's scopes, of all runtimes.
DeviceScope* innermost_scope();

/// Until it ends, puts this thread inside scopes that another keeps open and unchanged.
class BorrowedScopes {
 public:
  explicit BorrowedScopes(DeviceScope* scopes);
  BorrowedScopes(const BorrowedScopes&) = delete;
  BorrowedScopes& operator=(const BorrowedScopes&) = delete;
  ~BorrowedScopes();

 private:
  DeviceScope* own_;
};

}  // namespace coreyard::detail
