// Half gates (Zahur, Rosulek and Evans, ePrint 2014/756) with the re-keyed hash (Guo, Katz, Wang,
// Weng and Yu, ePrint 2019/1168), one gate at a time on OpenSSL's AES: the oracle for every back
// end's kernels. Link OpenSSL::Crypto.
#pragma once

#include "runtime/support/block.h"

#include <openssl/evp.h>

#include <iomanip>
#include <memory>
#include <ostream>
#include <sstream>
#include <stdexcept>

namespace wavegate {

// Only tests compare or print labels.
inline bool operator==(Block a, Block b) { return a.low == b.low && a.high == b.high; }

inline std::ostream &operator<<(std::ostream &out, Block block) {
  std::ostringstream text;
  text << std::hex << std::setfill('0') << "0x" << std::setw(16) << block.high << std::setw(16)
       << block.low;
  return out << text.str();
}

} // namespace wavegate

namespace wavegate::test {

inline Block modelAes(Block key, Block plain) {
  thread_local const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX *)> context(
      EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  // Naming the cipher costs far more than a block, so it is done once.
  const EVP_CIPHER *cipher =
      EVP_CIPHER_CTX_get0_cipher(context.get()) ? nullptr : EVP_aes_128_ecb();
  const auto bytes = [](Block &block) { return reinterpret_cast<unsigned char *>(&block); };
  Block result{};
  int size = 0;
  if (EVP_EncryptInit_ex(context.get(), cipher, nullptr, bytes(key), nullptr) != 1 ||
      EVP_EncryptUpdate(context.get(), bytes(result), &size, bytes(plain), sizeof plain) != 1)
    throw std::runtime_error("OpenSSL cannot run AES-128");
  return result;
}

inline Block modelHash(Block salt, Block label, uint64_t tweak) {
  const Block sigma = {.low = label.high, .high = label.high ^ label.low};
  return modelAes(salt ^ Block{.low = 0, .high = tweak}, sigma) ^ sigma;
}

struct GarbledAnd {
  Block tg;
  Block te;
  Block zero; ///< The output's label for 0.
};

/// `a` and `b` are the inputs' labels for 0.
inline GarbledAnd modelGarbleAnd(Block salt, Block delta, uint64_t gate, Block a, Block b) {
  const Block hashA = modelHash(salt, a, 2 * gate);
  const Block hashB = modelHash(salt, b, 2 * gate + 1);
  const Block tg = hashA ^ modelHash(salt, a ^ delta, 2 * gate) ^ delta.times(b.colour());
  const Block te = hashB ^ modelHash(salt, b ^ delta, 2 * gate + 1) ^ a;
  return {tg, te, hashA ^ tg.times(a.colour()) ^ hashB ^ (te ^ a).times(b.colour())};
}

inline Block modelEvaluateAnd(Block salt, uint64_t gate, Block a, Block b, Block tg, Block te) {
  return modelHash(salt, a, 2 * gate) ^ tg.times(a.colour()) ^ modelHash(salt, b, 2 * gate + 1) ^
         (te ^ a).times(b.colour());
}

/// A gate of one row, for an operand that one party knows.
struct GarbledHalf {
  Block row;
  Block zero;
};

inline GarbledHalf modelGarblerKnows(Block salt, Block delta, uint64_t tweak, Block a, bool known) {
  const Block hash = modelHash(salt, a, tweak);
  const Block row = hash ^ modelHash(salt, a ^ delta, tweak) ^ delta.times(known);
  return {row, hash ^ row.times(a.colour())};
}

inline GarbledHalf modelEvaluatorKnows(Block salt, Block delta, uint64_t tweak, Block a, Block b) {
  const Block hash = modelHash(salt, b, tweak);
  return {hash ^ modelHash(salt, b ^ delta, tweak) ^ a, hash};
}

} // namespace wavegate::test
