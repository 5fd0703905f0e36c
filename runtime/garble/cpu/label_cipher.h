#pragma once

#include "runtime/support/block.h"

#include <openssl/types.h>

#include <memory>
#include <span>

namespace wavegate::garble::cpu {

/// AES-128 under the garbler's label key, which turns the name of a wire into its assigned label.
/// It serves one thread, and wipes its key. A failure of OpenSSL is a Fault::Machine.
class LabelCipher {
public:
  explicit LabelCipher(const Block &key);

  /// In place. Two wires with one name would give the evaluator the offset.
  void encrypt(std::span<Block> names);

private:
  std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX *)> context_;
};

} // namespace wavegate::garble::cpu
