#include "coreyard/tensor.hpp"

#include <fmt/core.h>

#include "coreyard/errors.hpp"
#include "runtime/access.hpp"

namespace coreyard {

DType Tensor::dtype() const { return data_->dtype; }
const Shape& Tensor::shape() const { return data_->shape; }
std::size_t Tensor::size() const { return data_->span.size / size_of(data_->dtype); }
Device Tensor::device() const { return detail::Access::device(data_->device.shared_from_this()); }
NativeMemory Tensor::native() const { return detail::native_memory(data_->device, data_->span); }

void Tensor::read(DType type, void* host, std::size_t count) const {
  if (type != dtype() || count != size()) {
    throw InvalidArgument(fmt::format("Cannot read {} of {} from a tensor that holds {} of {}.",
                                      count, to_string(type), size(), to_string(dtype())));
  }
  data_->device.main_lane().stream->download(host, data_->span);
}

}  // namespace coreyard
