#include "runtime/garble/cpu/label_cipher.h"

#include "runtime/support/error.h"

#include <openssl/evp.h>

namespace wavegate::garble::cpu {

LabelCipher::LabelCipher(const Block &key) : context_(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free) {
  if (!context_ || EVP_EncryptInit_ex(context_.get(), EVP_aes_128_ecb(), nullptr,
                                      reinterpret_cast<const unsigned char *>(&key), nullptr) != 1)
    fail(Fault::Machine, "OpenSSL has no AES-128");
}

void LabelCipher::encrypt(std::span<Block> names) {
  auto *bytes = reinterpret_cast<unsigned char *>(names.data());
  const int size = static_cast<int>(names.size_bytes());
  int written = 0;
  if (EVP_EncryptUpdate(context_.get(), bytes, &written, bytes, size) != 1 || written != size)
    fail(Fault::Machine, "OpenSSL cannot run AES-128");
}

} // namespace wavegate::garble::cpu
