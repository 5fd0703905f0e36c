// Owners of what the CUDA runtime hands out. Failures are Errors of Fault::Machine.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <optional>

namespace wavegate::device::cuda {

/// Fails unless `status` is success. `action` completes "cannot ...".
void check(cudaError_t status, const char *action);

enum class Contents { Public, Secret };

/// Memory that is not initialised, and is wiped before it is freed if it is secret. No work that
/// uses it may be pending then. With zero bytes its address is null.
class Memory {
public:
  [[nodiscard]] static Memory onDevice(size_t bytes, Contents contents);
  /// Nothing if the GPU has too little.
  [[nodiscard]] static std::optional<Memory> onDeviceIfRoom(size_t bytes, Contents contents);
  /// Host memory that copies and kernels can reach at the same address.
  [[nodiscard]] static Memory pinned(size_t bytes, Contents contents);

  template <typename T>
  [[nodiscard]] T *as() const {
    return static_cast<T *>(memory_.get());
  }
  [[nodiscard]] size_t bytes() const { return memory_.get_deleter().bytes; }

private:
  struct Release {
    size_t bytes;
    Contents contents;
    bool isPinned;
    void operator()(void *memory) const;
  };

  Memory(void *memory, Release release) : memory_(memory, release) {}

  std::unique_ptr<void, Release> memory_;
};

/// A point in a stream's work.
class Event {
public:
  Event();
  /// Sleeps until the work before the latest mark is done, or returns at once if there was none.
  void wait() const;

private:
  friend class Stream;
  struct Release {
    void operator()(cudaEvent_t event) const;
  };

  std::unique_ptr<CUevent_st, Release> event_;
};

/// A queue of work that runs beside other queues. Destroying it waits for that work, so declare it
/// after the memory that the work uses.
class Stream {
public:
  Stream();

  void copy(void *target, const void *source, size_t bytes, cudaMemcpyKind direction) const;
  void clear(const Memory &deviceMemory, size_t bytes) const;
  /// `argument` points to the kernel's only argument.
  void launch(const void *kernel, dim3 grid, dim3 block, void *argument,
              size_t sharedBytes = 0) const;
  void launchCooperative(const void *kernel, dim3 grid, dim3 block, size_t sharedBytes,
                         void *argument) const;

  void mark(const Event &event) const;
  /// Holds later work back until the work now queued on `other` is done.
  void follow(const Stream &other) const;
  /// Sleeps until all work is done.
  void wait() const;

private:
  struct Release {
    void operator()(cudaStream_t stream) const;
  };

  Event end_;
  std::unique_ptr<CUstream_st, Release> stream_;
};

/// The same secret bytes on the host and on the GPU.
struct Mirror {
  explicit Mirror(size_t bytes)
      : host(Memory::pinned(bytes, Contents::Secret)),
        gpu(Memory::onDevice(bytes, Contents::Secret)) {}

  void upload(const Stream &stream, size_t bytes) const {
    stream.copy(gpu.as<void>(), host.as<void>(), bytes, cudaMemcpyHostToDevice);
  }
  void download(const Stream &stream, size_t bytes) const {
    stream.copy(host.as<void>(), gpu.as<void>(), bytes, cudaMemcpyDeviceToHost);
  }

  Memory host;
  Memory gpu;
};

} // namespace wavegate::device::cuda
