#pragma once

#include <stdexcept>

#include "coreyard/export.hpp"

namespace coreyard {

/// The base of every exception that Coreyard throws.
class COREYARD_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A value or file given by the caller is malformed or impossible.
class COREYARD_API InvalidArgument : public Error {
 public:
  using Error::Error;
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
