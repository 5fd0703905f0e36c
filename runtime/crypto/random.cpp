#include "runtime/crypto/random.h"

#include "runtime/support/error.h"

#include <sys/random.h>

#include <cerrno>
#include <cstring>

namespace wavegate::crypto {

void fillRandom(std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = getrandom(bytes.data(), bytes.size(), 0);
    if (count > 0)
      bytes = bytes.subspan(count);
    else if (count == 0 || errno != EINTR)
      fail(Fault::Machine, "the operating system gives no random numbers: {}",
           count == 0 ? "getrandom returned nothing" : std::strerror(errno));
  }
}

Block randomBlock() {
  Block block{};
  fillRandom(std::as_writable_bytes(std::span(&block, 1)));
  return block;
}

SecretVector<Block> randomLabels(size_t count) {
  SecretVector<Block> labels(count);
  fillRandom(std::as_writable_bytes(std::span(labels)));
  return labels;
}

SecretBits randomBits(size_t count) {
  SecretBits bits(count);
  fillRandom(std::as_writable_bytes(std::span(bits)));
  for (uint8_t &bit : bits)
    bit &= 1;
  return bits;
}

} // namespace wavegate::crypto
