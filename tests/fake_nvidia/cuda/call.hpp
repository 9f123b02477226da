#pragma once

#include <array>

#include "cuda/state.hpp"

namespace fake_nvidia {

/// One call of an entry point. It turns arguments into objects, or throws what the driver returns.
class Call {
 public:
  explicit Call(const char* function) : function_(function) {}

  /// Applies the faults of the device's card, if this call has not yet met one.
  Device& on(Device& device);

  /// As `on`, and its context must exist and be unspoilt.
  Device& working(Device& device);

  Device& device(CUdevice ordinal);
  Device& current();
  Stream& stream(CUstream handle);
  Event& event(CUevent handle);

 private:
  const char* function_;
  bool met_card_ = false;
};

/// Runs `body` under the lock, in the process that called cuInit.
CUresult serve(const char* function, const std::function<void(Call&)>& body);

/// A thread's contexts. It has no destructor, so exit handlers can still use it.
struct ContextStack {
  Device* top() const { return depth > 0 ? entries[depth - 1] : nullptr; }

  std::array<Device*, 256> entries;
  std::size_t depth;
};

ContextStack& context_stack();

template <typename T>
T& out(T* result) {
  require(result != nullptr, CUDA_ERROR_INVALID_VALUE);
  return *result;
}

template <typename Handle, typename Value>
Value& look_up(std::map<Handle, Value>& table, Handle handle,
               CUresult otherwise = CUDA_ERROR_INVALID_HANDLE) {
  const auto found = table.find(handle);
  require(found != table.end(), otherwise);
  return found->second;
}

}  // namespace fake_nvidia
