#include "backends/opencl/stream.hpp"

namespace coreyard::backends {
namespace {

cl_mem buffer_of(Span span) { return static_cast<cl_mem>(span.region); }

class OpenClEvent final : public Event {
 public:
  OpenClEvent(const OpenClContext& context, cl_event event)
      : context_(context), handle_(context.own(event, &opencl::Api::clReleaseEvent)) {}

  void wait() override {
    cl_event event = handle();
    context_.check(context_.api().clWaitForEvents(1, &event), "finish queued work");
  }

  cl_event handle() const { return handle_.get(); }

 private:
  const OpenClContext& context_;
  OpenClContext::Owned<cl_event> handle_;
};

class OpenClStream final : public Stream {
 public:
  OpenClStream(const OpenClContext& context, OpenClKernels& kernels)
      : context_(context), kernels_(kernels), queue_(context.make_queue()) {}

  void upload(Span to, const void* from) override {
    if (to.size == 0) return;
    enqueue("upload", context_.api().clEnqueueWriteBuffer, buffer_of(to), CL_TRUE, to.offset,
            to.size, from);
  }

  void download(void* to, Span from) override {
    if (from.size == 0) return;
    enqueue("download", context_.api().clEnqueueReadBuffer, buffer_of(from), CL_TRUE, from.offset,
            from.size, to);
  }

  void copy(Span to, Span from) override {
    if (to.size == 0) return;
    enqueue("copy", context_.api().clEnqueueCopyBuffer, buffer_of(from), buffer_of(to), from.offset,
            to.offset, to.size);
  }

  void fill(Span to, std::byte value) override {
    if (to.size == 0) return;
    enqueue("fill memory", context_.api().clEnqueueFillBuffer, buffer_of(to), &value, sizeof value,
            to.offset, to.size);
  }

  void add(DType type, Span out, Span a, Span b) override {
    if (out.size > 0) kernels_.enqueue_add(queue_.get(), type, out, a, b);
  }

  /// Another queue may wait only for an event whose own queue has been flushed.
  std::unique_ptr<Event> record() override {
    const opencl::Api& api = context_.api();
    cl_event marker = nullptr;
    context_.check(api.clEnqueueMarkerWithWaitList(queue_.get(), 0, nullptr, &marker),
                   "record an event");
    auto event = std::make_unique<OpenClEvent>(context_, marker);
    context_.check(api.clFlush(queue_.get()), "start queued work");
    return event;
  }

  void wait(Event& event) override {
    cl_event marker = static_cast<OpenClEvent&>(event).handle();
    context_.check(context_.api().clEnqueueBarrierWithWaitList(queue_.get(), 1, &marker, nullptr),
                   "wait for an event");
  }

  void synchronize() override {
    context_.check(context_.api().clFinish(queue_.get()), "finish queued work");
  }

  void finish() noexcept override {
    if (context_.may_release()) context_.api().clFinish(queue_.get());
  }

  void* native() const override { return queue_.get(); }

 private:
  /// Calls a clEnqueue... function on this queue, with no events in or out.
  template <typename Function, typename... Arguments>
  void enqueue(std::string_view action, Function function, Arguments... arguments) {
    context_.check(function(queue_.get(), arguments..., 0, nullptr, nullptr), action);
  }

  const OpenClContext& context_;
  OpenClKernels& kernels_;
  OpenClContext::Owned<cl_command_queue> queue_;
};

}  // namespace

std::unique_ptr<Stream> make_opencl_stream(const OpenClContext& context, OpenClKernels& kernels) {
  return std::make_unique<OpenClStream>(context, kernels);
}

}  // namespace coreyard::backends
