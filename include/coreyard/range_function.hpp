#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>

namespace coreyard {

/// Refers to anything callable as `void(std::size_t begin, std::size_t end)`. It neither copies nor
/// owns the callable, so use it only as a parameter.
class RangeFunction {
 public:
  template <std::invocable<std::size_t, std::size_t> F,
            typename = std::enable_if_t<!std::is_same_v<std::remove_cvref_t<F>, RangeFunction>>>
  RangeFunction(F&& callable) noexcept : call_(&call<std::remove_reference_t<F>>) {
    if constexpr (std::is_function_v<std::remove_reference_t<F>>) {
      target_ = reinterpret_cast<void*>(&callable);
    } else {
      target_ = const_cast<std::remove_cvref_t<F>*>(std::addressof(callable));
    }
  }

  void operator()(std::size_t begin, std::size_t end) const { call_(target_, begin, end); }

 private:
  template <typename F>
  static void call(void* target, std::size_t begin, std::size_t end) {
    (*reinterpret_cast<F*>(target))(begin, end);
  }

  void (*call_)(void*, std::size_t, std::size_t);
  void* target_;
};

}  // namespace coreyard
