#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "coreyard/device.hpp"
#include "coreyard/dtype.hpp"
#include "coreyard/export.hpp"

namespace coreyard {

namespace detail {
struct TensorData;
}

/// Empty for a scalar.
using Shape = std::vector<std::int64_t>;

/// A dense row-major array on one device. Copies of a Tensor share its memory.
class COREYARD_API Tensor {
 public:
  DType dtype() const;
  const Shape& shape() const;
  std::size_t size() const;  ///< In elements.
  Device device() const;

  /// Its content is ready for work that is queued on `device().stream()`.
  NativeMemory native() const;

  /// These wait for the result. They throw InvalidArgument if T is not the tensor's type, and
  /// `item` also unless there is exactly one element.
  template <Element T>
  std::vector<T> to_vector() const {
    std::vector<T> values(size());
    read(dtype_of<T>, values.data(), values.size());
    return values;
  }

  template <Element T>
  T item() const {
    T value{};
    read(dtype_of<T>, &value, 1);
    return value;
  }

  /// The same, into `count` elements of `type` at `host`.
  void read(DType type, void* host, std::size_t count) const;

 private:
  friend detail::Access;
  explicit Tensor(std::shared_ptr<const detail::TensorData> data) : data_(std::move(data)) {}
  std::shared_ptr<const detail::TensorData> data_;
};

}  // namespace coreyard
