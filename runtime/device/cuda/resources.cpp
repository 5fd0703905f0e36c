#include "runtime/device/cuda/resources.h"

#include "runtime/support/error.h"
#include "runtime/support/option_names.h"

#include <sodium/utils.h>

#include <cassert>

namespace wavegate::device::cuda {
namespace {

size_t mebibytes(size_t bytes) { return (bytes + (size_t{1} << 20) - 1) >> 20; }

} // namespace

void check(cudaError_t status, const char *action) {
  if (status == cudaSuccess)
    return;
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorUnsupportedPtxVersion)
    fail(Fault::Machine,
         "this build has no code for the GPU: build again with its architecture in "
         "CMAKE_CUDA_ARCHITECTURES, or use {}",
         option("device", "cpu"));
  if (status == cudaErrorDevicesUnavailable)
    fail(
        Fault::Machine,
        "the GPU is taken: its compute mode, such as exclusive-process, admits no further process; "
        "in a local run, leave it to one party with {}, or else use {}",
        option("device", "cuda,cpu"), option("device", "cpu"));
  if (status == cudaErrorMemoryAllocation)
    fail(Fault::Machine,
         "the GPU is out of memory: cannot {}; stop other programs that use it, or use {}", action,
         option("device", "cpu"));
  fail(Fault::Machine, "cannot {}: {} ({})", action, cudaGetErrorString(status),
       cudaGetErrorName(status));
}

std::optional<Memory> Memory::onDeviceIfRoom(size_t bytes, Contents contents) {
  void *memory = nullptr;
  const cudaError_t status = bytes == 0 ? cudaSuccess : cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation)
    return std::nullopt;
  check(status, "allocate GPU memory");
  return Memory(memory, {bytes, contents, false});
}

Memory Memory::onDevice(size_t bytes, Contents contents) {
  if (std::optional<Memory> memory = onDeviceIfRoom(bytes, contents))
    return std::move(*memory);
  size_t freeBytes = 0;
  size_t totalBytes = 0;
  check(cudaMemGetInfo(&freeBytes, &totalBytes), "allocate GPU memory");
  fail(Fault::Machine,
       "the GPU is out of memory: the run needs at least {} MiB more, and {} of its {} MiB are "
       "free; stop other programs that use it, or use {}",
       mebibytes(bytes), freeBytes >> 20, totalBytes >> 20, option("device", "cpu"));
}

Memory Memory::pinned(size_t bytes, Contents contents) {
  void *memory = nullptr;
  const cudaError_t status =
      bytes == 0 ? cudaSuccess : cudaHostAlloc(&memory, bytes, cudaHostAllocMapped);
  if (status == cudaErrorMemoryAllocation)
    fail(Fault::Machine, "the host is out of memory: cannot pin {} MiB more for the GPU",
         mebibytes(bytes));
  check(status, "pin host memory for the GPU");
  return {memory, {bytes, contents, true}};
}

// Releasing fails only once the context is lost, when nothing more can be done.
void Memory::Release::operator()(void *memory) const {
  if (isPinned) {
    if (contents == Contents::Secret)
      sodium_memzero(memory, bytes);
    cudaFreeHost(memory);
    return;
  }
  if (contents == Contents::Secret && cudaMemsetAsync(memory, 0, bytes, nullptr) == cudaSuccess)
    cudaStreamSynchronize(nullptr);
  cudaFree(memory);
}

Event::Event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventBlockingSync | cudaEventDisableTiming),
        "create a GPU event");
  event_.reset(event);
}

void Event::wait() const { check(cudaEventSynchronize(event_.get()), "finish work on the GPU"); }

void Event::Release::operator()(cudaEvent_t event) const { cudaEventDestroy(event); }

Stream::Stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a GPU stream");
  stream_.reset(stream);
}

void Stream::copy(void *target, const void *source, size_t bytes, cudaMemcpyKind direction) const {
  if (bytes > 0)
    check(cudaMemcpyAsync(target, source, bytes, direction, stream_.get()),
          "copy between the host and the GPU");
}

void Stream::clear(const Memory &deviceMemory, size_t bytes) const {
  assert(bytes <= deviceMemory.bytes());
  if (bytes > 0)
    check(cudaMemsetAsync(deviceMemory.as<void>(), 0, bytes, stream_.get()), "clear GPU memory");
}

void Stream::launch(const void *kernel, dim3 grid, dim3 block, void *argument,
                    size_t sharedBytes) const {
  check(cudaLaunchKernel(kernel, grid, block, &argument, sharedBytes, stream_.get()),
        "launch a GPU kernel");
}

void Stream::launchCooperative(const void *kernel, dim3 grid, dim3 block, size_t sharedBytes,
                               void *argument) const {
  check(cudaLaunchCooperativeKernel(kernel, grid, block, &argument, sharedBytes, stream_.get()),
        "launch a cooperative GPU kernel");
}

void Stream::mark(const Event &event) const {
  check(cudaEventRecord(event.event_.get(), stream_.get()), "record a GPU event");
}

void Stream::follow(const Stream &other) const {
  // The wait is for this mark, even if the event is marked again before it is over.
  other.mark(other.end_);
  check(cudaStreamWaitEvent(stream_.get(), other.end_.event_.get(), 0), "order work on the GPU");
}

void Stream::wait() const {
  mark(end_);
  end_.wait();
}

void Stream::Release::operator()(cudaStream_t stream) const {
  cudaStreamSynchronize(stream);
  cudaStreamDestroy(stream);
}

} // namespace wavegate::device::cuda
