// Your own OpenCL kernel, between two of Coreyard's operations and with no wait in between.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <coreyard/coreyard.hpp>
#include <iostream>
#include <stdexcept>
#include <string>

namespace {

// A tensor lies at an offset inside one of the pool's buffers.
const char* source = R"(
kernel void square(global float* out, ulong out_at, global const float* in, ulong in_at) {
  const float x = in[in_at + get_global_id(0)];
  out[out_at + get_global_id(0)] = x * x;
})";

void require(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error("OpenCL error " + std::to_string(status));
}

void pass(cl_kernel kernel, cl_uint position, const coreyard::Tensor& tensor) {
  const coreyard::NativeMemory memory = tensor.native();
  const cl_ulong first = memory.opencl_offset / sizeof(float);
  require(clSetKernelArg(kernel, position, sizeof memory.opencl_buffer, &memory.opencl_buffer));
  require(clSetKernelArg(kernel, position + 1, sizeof first, &first));
}

}  // namespace

int main() try {
  coreyard::Runtime runtime({.backend = coreyard::Backend::opencl});
  const auto in = runtime.constant({1.0F, 2.0F, 3.0F});
  const auto out = runtime.empty(in.dtype(), in.shape());

  auto* queue = static_cast<cl_command_queue>(in.device().stream().native());
  cl_context context = nullptr;
  require(clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(void*), &context, nullptr));
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  require(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  cl_kernel kernel = clCreateKernel(program, "square", nullptr);
  pass(kernel, 0, out);
  pass(kernel, 2, in);
  const std::size_t count = in.size();
  require(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &count, nullptr, 0, nullptr, nullptr));

  for (const float value : runtime.add(out, in).to_vector<float>()) std::cout << value << '\n';
  clReleaseKernel(kernel);
  clReleaseProgram(program);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
