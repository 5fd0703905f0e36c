#include "runtime/device/cpu/pages.h"

#include "runtime/support/error.h"

#include <sodium/utils.h>
#include <sys/mman.h>

#include <array>

namespace wavegate::device::cpu {

Pages::Pages(uint64_t count, Content content) : content_(content) {
  if (count == 0)
    return;
  void *memory = count > SIZE_MAX / sizeof(Block)
                     ? MAP_FAILED
                     : mmap(nullptr, count * sizeof(Block), PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    fail(Fault::Machine, "not enough memory for {} MiB of {}",
         (count - 1) / ((1 << 20) / sizeof(Block)) + 1,
         std::array{"wire labels", "garbled tables", "items", "points"}[static_cast<int>(content)]);
  blocks_ = {static_cast<Block *>(memory), count};
  // Only advice: large pages mean fewer faults, and fewer misses when a slot reads many rows.
  madvise(memory, blocks_.size_bytes(), MADV_HUGEPAGE);
}

Pages::~Pages() {
  if (blocks_.empty())
    return;
  if (content_ == Content::Labels || content_ == Content::Items)
    sodium_memzero(blocks_.data(), blocks_.size_bytes());
  munmap(blocks_.data(), blocks_.size_bytes());
}

} // namespace wavegate::device::cpu
