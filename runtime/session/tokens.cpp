#include "runtime/session/tokens.h"

#include <openssl/evp.h>
#include <sodium/crypto_auth_hmacsha256.h>

namespace wavegate::session {

protocol::Token SelfProvingTokens::make(protocol::Token random) const {
  const auto middle = random.begin() + random.size() / 2;
  const std::string message =
      "wavegate batch token " + digest_ + std::string(random.begin(), middle);
  const StackWiper wiper;
  SecretVector<uint8_t> key(crypto_auth_hmacsha256_KEYBYTES);
  if (size_t length = key.size();
      EVP_PKEY_get_raw_private_key(identity_.handle(), key.data(), &length) != 1)
    throw std::logic_error("an identity has no private key");
  std::array<uint8_t, crypto_auth_hmacsha256_BYTES> tag{};
  crypto_auth_hmacsha256(tag.data(), reinterpret_cast<const uint8_t *>(message.data()),
                         message.size(), key.data());
  std::copy_n(tag.begin(), random.end() - middle, middle);
  return random;
}

bool SelfProvingTokens::made(const protocol::Token &token) const {
  return sodium_memcmp(make(token).data(), token.data(), token.size()) == 0;
}

} // namespace wavegate::session
