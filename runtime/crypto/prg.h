#pragma once

#include "runtime/support/block.h"

#include <openssl/types.h>

#include <memory>
#include <span>

namespace wavegate::crypto {

/// The AES-128-CTR stream of a key, from counter 0. It only moves forward, and wipes its key.
/// A failure of OpenSSL is a Fault::Machine.
class Prg {
public:
  explicit Prg(const Block &key);

  /// XORs the next blocks of the stream into `blocks`, which are under 2 GiB.
  void xorInto(std::span<Block> blocks);

private:
  std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX *)> context_;
};

} // namespace wavegate::crypto
