#include "runtime/support/secret.h"

#include "runtime/support/core_dumps.h"

#include <algorithm>
#include <array>

namespace wavegate {
namespace {

/// Several times the deepest that garbling or oblivious transfer goes.
constexpr size_t kWipedStackBytes = 64 << 10;

[[gnu::noinline]] void wipeStack() {
  std::array<char, kWipedStackBytes> below;
  sodium_memzero(below.data(), below.size());
}

/// A signal, or a library's first call of a function, saves the registers on the stack. The C
/// library makes such a call as a thread ends.
[[gnu::noinline]] void wipeRegisters() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f"))
    __asm__ volatile(".irp n, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
                     "vpxord %zmm\\n, %zmm\\n, %zmm\\n\n"
                     ".endr");
  if (__builtin_cpu_supports("avx"))
    __asm__ volatile("vzeroall");
  __asm__ volatile(".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
                   "pxor %%xmm\\n, %%xmm\\n\n"
                   ".endr" ::
                       : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
                         "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
  __asm__ volatile(".irp r, eax,ecx,edx,esi,edi,r8d,r9d,r10d,r11d\n"
                   "xor %%\\r, %%\\r\n"
                   ".endr" ::
                       : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "cc");
#endif
}

} // namespace

SecretText &SecretText::operator=(SecretText &&other) noexcept {
  SecretText taken(std::move(other));
  swap(taken);
  return *this;
}

SecretText::~SecretText() {
  if (bytes_)
    sodium_memzero(bytes_.get(), end_);
}

void SecretText::reserve(size_t capacity) {
  if (capacity <= capacity_ - start_)
    return;
  forbidCoreDumps();
  SecretText larger;
  larger.bytes_ = std::make_unique_for_overwrite<char[]>(capacity);
  larger.capacity_ = capacity;
  larger.end_ = expose().copy(larger.bytes_.get(), capacity);
  swap(larger);
}

void SecretText::append(std::string_view text) {
  if (text.size() > capacity_ - end_)
    reserve(std::max(2 * capacity_, end_ + text.size()));
  end_ += text.copy(bytes_.get() + end_, text.size());
}

void SecretText::removePrefix(size_t count) { start_ += std::min(count, end_ - start_); }

void SecretText::swap(SecretText &other) noexcept {
  std::swap(bytes_, other.bytes_);
  std::swap(start_, other.start_);
  std::swap(end_, other.end_);
  std::swap(capacity_, other.capacity_);
}

StackWiper::~StackWiper() {
  wipeRegisters();
  wipeStack();
}

} // namespace wavegate
