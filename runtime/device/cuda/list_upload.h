#pragma once

#include "runtime/device/cuda/resources.h"
#include "runtime/device/cuda/types.h"

#include <cassert>
#include <cstring>
#include <vector>

namespace wavegate::device::cuda {

/// Packs public lists into pinned memory, and sends them to the GPU in one copy.
class ListUpload {
public:
  /// The room that a list takes.
  template <typename T>
  [[nodiscard]] static size_t bytesFor(size_t count) {
    static_assert(alignof(T) <= kAlignment);
    return (count * sizeof(T) + kAlignment - 1) / kAlignment * kAlignment;
  }

  explicit ListUpload(size_t bytes)
      : host_(Memory::pinned(bytes, Contents::Public)),
        device_(Memory::onDevice(bytes, Contents::Public)) {}

  /// Where `list` will be after send(). It must fit, and the work that uses the lists sent before
  /// must be done.
  template <typename T>
  [[nodiscard]] List<T> add(const std::vector<T> &list) {
    if (list.empty())
      return {};
    const size_t offset = usedBytes_;
    usedBytes_ += bytesFor<T>(list.size());
    assert(usedBytes_ <= host_.bytes());
    std::memcpy(host_.as<char>() + offset, list.data(), list.size() * sizeof(T));
    return {reinterpret_cast<const T *>(device_.as<char>() + offset),
            static_cast<uint32_t>(list.size())};
  }

  /// Queues the copy of the lists added since the last one.
  void send(const Stream &stream) {
    stream.copy(device_.as<void>(), host_.as<void>(), usedBytes_, cudaMemcpyHostToDevice);
    usedBytes_ = 0;
  }

private:
  static constexpr size_t kAlignment = 16;

  Memory host_;
  Memory device_;
  size_t usedBytes_ = 0;
};

} // namespace wavegate::device::cuda
