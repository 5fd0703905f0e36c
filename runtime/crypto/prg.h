#pragma once

#include "runtime/support/block.h"

#include <openssl/types.h>

#include <memory>
#include <span>

namespace wavegate::crypto {

/// AES-128 for one thread. It wipes its key. A failure of OpenSSL is a Fault::Machine.
class Aes {
public:
  enum class Mode { Ecb, Ctr };
  Aes(const Block &key, Mode mode);

  /// In place, on under 2 GiB.
  void encrypt(std::span<Block> blocks);

private:
  std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX *)> context_;
  Mode mode_;
};

/// The AES-128-CTR stream of a key, from counter 0. It only moves forward.
class Prg : Aes {
public:
  explicit Prg(const Block &key) : Aes(key, Mode::Ctr) {}
  /// XORs the next blocks of the stream into `blocks`.
  void xorInto(std::span<Block> blocks) { encrypt(blocks); }
};

} // namespace wavegate::crypto
