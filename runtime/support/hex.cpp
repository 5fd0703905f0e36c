#include "runtime/support/hex.h"

#include <sodium/crypto_hash_sha256.h>
#include <sodium/utils.h>

#include <array>

namespace wavegate {

std::string hexOf(std::span<const std::byte> bytes) {
  std::string digits(2 * bytes.size(), '0');
  sodium_bin2hex(digits.data(), digits.size() + 1,
                 reinterpret_cast<const unsigned char *>(bytes.data()), bytes.size());
  return digits;
}

std::string sha256(std::span<const std::byte> bytes) {
  std::array<unsigned char, crypto_hash_sha256_BYTES> hash{};
  crypto_hash_sha256(hash.data(), reinterpret_cast<const unsigned char *>(bytes.data()),
                     bytes.size());
  return hexOf(as_bytes(std::span(hash)));
}

} // namespace wavegate
