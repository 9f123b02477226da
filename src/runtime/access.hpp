#pragma once

#include <cstring>
#include <memory>
#include <new>
#include <type_traits>

#include "coreyard/runtime.hpp"
#include "runtime/device_state.hpp"

namespace coreyard::detail {

struct TensorData {
  TensorData(DType type, Shape sizes, DeviceState& home, backends::Span bytes, Buffer memory)
      : dtype(type),
        shape(std::move(sizes)),
        device(home),
        span(bytes),
        buffer(std::move(memory)) {}

  DType dtype;
  Shape shape;
  DeviceState& device;
  backends::Span span;
  Buffer buffer;  ///< Holds `span` and `device`, unless the memory is borrowed.
};

/// The one way between the public handles and what they point to.
struct Access {
  static Device device(std::shared_ptr<DeviceState> state) { return Device(std::move(state)); }
  static const std::shared_ptr<DeviceState>& state(const Device& device) { return device.state_; }
  static Stream stream(std::shared_ptr<Lane> lane) { return Stream(std::move(lane)); }
  static Tensor tensor(std::shared_ptr<const TensorData> data) { return Tensor(std::move(data)); }
  static const TensorData& data(const Tensor& tensor) { return *tensor.data_; }

  static std::shared_ptr<Lane> main_lane(const std::shared_ptr<DeviceState>& device) {
    return {device, &device->main_lane()};
  }

  // A Buffer keeps its block as plain bytes, so that the public header need not know the pool.
  static_assert(std::is_trivially_copyable_v<Pool::Block> &&
                sizeof(Pool::Block) <= sizeof(Buffer::block_));

  static Buffer allocate(std::shared_ptr<Lane> lane, std::size_t bytes) {
    Buffer buffer;
    new (buffer.block_.data()) Pool::Block(lane->device.pool.allocate(bytes, lane->ordering()));
    buffer.lane_ = std::move(lane);
    return buffer;
  }

  static Pool::Block block(const Buffer& buffer) {
    Pool::Block block;
    std::memcpy(static_cast<void*>(&block), buffer.block_.data(), sizeof block);
    return block;
  }
};

}  // namespace coreyard::detail
