// Prints, in seconds, what adding two 256 MiB arrays takes through a runtime and by a plain loop.

#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <thread>

#include "bench/threads/measure.hpp"
#include "coreyard/runtime.hpp"

namespace coreyard::bench {
namespace {

constexpr std::size_t bytes = 256 << 20;
constexpr std::size_t count = bytes / sizeof(float);
constexpr int rounds = 41;

using Array = std::unique_ptr<float[], decltype(&std::free)>;

// On huge pages where the kernel grants them, as the pool's memory is, and already touched.
Array array_of(const std::vector<float>& values) {
  Array array(static_cast<float*>(std::aligned_alloc(2 << 20, bytes)), &std::free);
  if (!array) throw std::bad_alloc();
  madvise(array.get(), bytes, MADV_HUGEPAGE);
  std::ranges::copy(values, array.get());
  return array;
}

void plain_add(const float* a, const float* b, float* sum, std::size_t threads) {
  const auto add_part = [=](std::size_t part) {
    const std::size_t end = count * (part + 1) / threads;
    for (std::size_t i = count * part / threads; i < end; ++i) sum[i] = a[i] + b[i];
  };
  // Starting them is part of the time, and about a thousandth of it.
  std::vector<std::jthread> others;
  for (std::size_t part = 1; part < threads; ++part) others.emplace_back(add_part, part);
  add_part(0);
}

void run() {
  Runtime runtime({.backend = Backend::cpu});
  const int threads = runtime.device("CPU:0").threads();

  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 0);
  const Tensor a = runtime.constant(values);
  const Array plain_a = array_of(values);
  std::ranges::reverse(values.begin(), values.begin() + count / 2);
  const Tensor b = runtime.constant(values);
  const Array plain_b = array_of(values);
  const Array plain_sum = array_of(values);

  std::vector<double> ours;
  std::vector<double> plain;
  for (int round = 0; round < rounds; ++round) {
    ours.push_back(seconds([&] { runtime.add(a, b); }));
    plain.push_back(
        seconds([&] { plain_add(plain_a.get(), plain_b.get(), plain_sum.get(), threads); }));
  }

  runtime.add(a, b).read(DType::float32, values.data(), count);
  if (!std::equal(values.begin(), values.end(), plain_sum.get())) {
    throw std::runtime_error("the two sums differ");
  }
  std::printf("coreyard %g\nplain %g\n", median(ours), median(plain));
}

}  // namespace
}  // namespace coreyard::bench

int main() { coreyard::bench::run(); }
