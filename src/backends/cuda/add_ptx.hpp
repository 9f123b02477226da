#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "coreyard/dtype.hpp"

namespace coreyard::backends {

/// The oldest GPUs that the module runs on.
inline constexpr std::string_view ptx_target = "compute_35";

/// How much of each array a thread handles at once, when all of them are aligned to it.
inline constexpr std::size_t ptx_vector_bytes = 16;

/// A module that the driver compiles for whatever GPU it has. Each entry takes five 64-bit values,
/// (out, a, b, count, b_step), and computes out[i] = a[i] + b[i * b_step], where b_step is 0 or 1.
/// Any one-dimensional grid covers any count.
std::string add_ptx();

/// "add_f32", "add_f64", "add_i32" or "add_i64".
const char* add_ptx_entry(DType type);

}  // namespace coreyard::backends
