#include "runtime/crypto/delta.h"

#include "runtime/crypto/random.h"

namespace wavegate::crypto {

Delta::Delta() : bits_{} {
  fillRandom(std::as_writable_bytes(std::span(&bits_, 1)));
  bits_.low |= 1;
}

Delta::~Delta() { sodium_memzero(&bits_, sizeof bits_); }

std::optional<uint8_t> Delta::decode(Block zero, Block label) const {
  const uint8_t bit = (zero ^ label).colour();
  const Block difference = encode(zero, bit) ^ label;
  bool isGenuine = opaque(difference.low | difference.high) == 0;
  makePublic(isGenuine);
  if (!isGenuine)
    return std::nullopt;
  return bit;
}

} // namespace wavegate::crypto
