#include "runtime/support/secret.h"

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

StackWiper::~StackWiper() { wipeStack(); }

} // namespace wavegate
