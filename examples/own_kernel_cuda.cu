// Your own CUDA kernel, between two of Coreyard's operations and with no wait in between.

#include <cuda.h>

#include <coreyard/coreyard.hpp>
#include <iostream>

__global__ void square(float* out, const float* in) {
  out[threadIdx.x] = in[threadIdx.x] * in[threadIdx.x];
}

int main() try {
  coreyard::Runtime runtime({.backend = coreyard::Backend::cuda});
  const auto in = runtime.constant({1.0F, 2.0F, 3.0F});
  const auto out = runtime.empty(in.dtype(), in.shape());

  // Coreyard leaves this thread's current context alone, so select the stream's.
  auto* stream = static_cast<CUstream>(in.device().stream().native());
  CUcontext context = nullptr;
  if (cuStreamGetCtx(stream, &context) != CUDA_SUCCESS || cuCtxSetCurrent(context) != CUDA_SUCCESS)
    return 1;
  square<<<1, in.size(), 0, stream>>>(static_cast<float*>(out.native().pointer),
                                      static_cast<const float*>(in.native().pointer));
  if (cudaGetLastError() != cudaSuccess) return 1;

  for (const float value : runtime.add(out, in).to_vector<float>()) std::cout << value << '\n';
} catch (const coreyard::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
