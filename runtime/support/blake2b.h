#pragma once

#include <sodium/crypto_generichash.h>
#include <sodium/utils.h>

#include <array>
#include <span>

namespace wavegate {

/// BLAKE2b, with a hash of so many bytes. Its state is wiped, so it may take secrets.
template <size_t Bytes>
class Blake2b {
public:
  Blake2b() { crypto_generichash_init(&state_, nullptr, 0, Bytes); }
  Blake2b(const Blake2b &) = delete;
  Blake2b &operator=(const Blake2b &) = delete;
  ~Blake2b() { sodium_memzero(&state_, sizeof state_); }

  /// Takes the bytes of a contiguous range.
  template <typename Range>
  Blake2b &add(const Range &part) {
    if (const auto bytes = std::as_bytes(std::span(part)); !bytes.empty())
      crypto_generichash_update(&state_, reinterpret_cast<const unsigned char *>(bytes.data()),
                                bytes.size());
    return *this;
  }

  [[nodiscard]] std::array<unsigned char, Bytes> finish() {
    std::array<unsigned char, Bytes> hash{};
    crypto_generichash_final(&state_, hash.data(), Bytes);
    return hash;
  }

private:
  crypto_generichash_state state_;
};

} // namespace wavegate
