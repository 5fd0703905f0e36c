#include "runtime/crypto/prg.h"

#include "runtime/support/error.h"

#include <openssl/evp.h>

namespace wavegate::crypto {

Aes::Aes(const Block &key, Mode mode)
    : context_(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free), mode_(mode) {
  const bool isCtr = mode == Mode::Ctr;
  const unsigned char counter[sizeof(Block)] = {};
  if (!context_ ||
      EVP_EncryptInit_ex(context_.get(), isCtr ? EVP_aes_128_ctr() : EVP_aes_128_ecb(), nullptr,
                         reinterpret_cast<const unsigned char *>(&key), counter) != 1)
    fail(Fault::Machine, "OpenSSL {}", isCtr ? "cannot run AES-128-CTR" : "has no AES-128");
}

void Aes::encrypt(std::span<Block> blocks) {
  auto *bytes = reinterpret_cast<unsigned char *>(blocks.data());
  const int size = static_cast<int>(blocks.size_bytes());
  int written = 0;
  if (EVP_EncryptUpdate(context_.get(), bytes, &written, bytes, size) != 1 || written != size)
    fail(Fault::Machine, "OpenSSL cannot run AES-128{}", mode_ == Mode::Ctr ? "-CTR" : "");
}

} // namespace wavegate::crypto
