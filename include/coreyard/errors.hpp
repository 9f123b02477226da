#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>

#include "coreyard/export.hpp"

namespace coreyard {

/// The base of every exception that Coreyard throws, apart from std::bad_alloc.
class COREYARD_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A value or file given by the caller is malformed or impossible.
class COREYARD_API InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// A device name is well-formed, but no such device exists. The message lists those that do.
class COREYARD_API UnknownDevice : public InvalidArgument {
 public:
  using InvalidArgument::InvalidArgument;
};

/// Something that the request depends on is absent.
class COREYARD_API NotFound : public Error {
 public:
  using Error::Error;
};

/// A setting can no longer change, because the runtime's devices are in use.
class COREYARD_API AlreadyStarted : public Error {
 public:
  using Error::Error;
};

/// A pool cannot meet a request. It is as it was before, and stays usable.
class COREYARD_API OutOfMemory : public Error {
 public:
  using Error::Error;

  std::uint64_t requested_bytes = 0;
  std::uint64_t in_use_bytes = 0;
  std::optional<std::uint64_t> limit_bytes;  ///< Unset: there is none but the device's own size.
  std::uint64_t largest_free_bytes = 0;      ///< The largest free block that the pool holds.
};

/// The backend that was asked for has no usable device. The message says why.
class COREYARD_API UnavailableAccelerator : public Error {
 public:
  using Error::Error;
};

/// A driver refused or failed an operation on a device that had opened.
class COREYARD_API DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace coreyard
