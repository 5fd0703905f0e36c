#include "runtime/crypto/prg.h"

#include "runtime/support/error.h"

#include <openssl/evp.h>

namespace wavegate::crypto {
namespace {

void check(bool succeeded) {
  if (!succeeded)
    fail(Fault::Machine, "OpenSSL cannot run AES-128-CTR");
}

} // namespace

Prg::Prg(const Block &key) : context_(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free) {
  const unsigned char counter[sizeof(Block)] = {};
  check(context_ &&
        EVP_EncryptInit_ex(context_.get(), EVP_aes_128_ctr(), nullptr,
                           reinterpret_cast<const unsigned char *>(&key), counter) == 1);
}

void Prg::xorInto(std::span<Block> blocks) {
  auto *bytes = reinterpret_cast<unsigned char *>(blocks.data());
  const int size = static_cast<int>(blocks.size_bytes());
  int written = 0;
  check(EVP_EncryptUpdate(context_.get(), bytes, &written, bytes, size) == 1 && written == size);
}

} // namespace wavegate::crypto
