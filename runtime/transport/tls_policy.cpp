#include "runtime/transport/tls_policy.h"

#include "runtime/support/error.h"

#include <openssl/conf.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

namespace wavegate::transport {
namespace {

/// The fastest first.
constexpr std::array<std::string_view, 3> kCipherSuites = {
    "TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"};

/// TLS wants a certificate around the key. The peer looks at nothing else in it.
bool useKey(SSL_CTX *context, EVP_PKEY *key) {
  const std::shared_ptr<X509> certificate(X509_new(), X509_free);
  return certificate && X509_gmtime_adj(X509_getm_notBefore(certificate.get()), 0) &&
         X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 0) &&
         X509_set_pubkey(certificate.get(), key) && X509_sign(certificate.get(), key, nullptr) &&
         SSL_CTX_use_certificate(context, certificate.get()) &&
         SSL_CTX_use_PrivateKey(context, key);
}

bool useOnlyTls13(SSL_CTX *context) {
  std::string allowed;
  const STACK_OF(SSL_CIPHER) *configured = SSL_CTX_get_ciphers(context);
  for (const std::string_view suite : kCipherSuites)
    for (int i = 0; i < sk_SSL_CIPHER_num(configured); ++i)
      if (SSL_CIPHER_get_name(sk_SSL_CIPHER_value(configured, i)) == suite)
        allowed += fmt::format("{}{}", allowed.empty() ? "" : ":", suite);
  const long newest = SSL_CTX_get_max_proto_version(context);
  return (newest == 0 || newest >= TLS1_3_VERSION) &&
         (SSL_CTX_get_options(context) & SSL_OP_NO_TLSv1_3) == 0 && !allowed.empty() &&
         SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) &&
         SSL_CTX_set_ciphersuites(context, allowed.c_str());
}

/// OpenSSL does not tell which signatures it allows, but a handshake in memory shows it.
bool canMeetItself(SSL_CTX *context) {
  const std::shared_ptr<SSL> connector(SSL_new(context), SSL_free);
  const std::shared_ptr<SSL> listener(SSL_new(context), SSL_free);
  BIO *near = nullptr;
  BIO *far = nullptr;
  if (!connector || !listener || !BIO_new_bio_pair(&near, 0, &far, 0))
    return false;
  SSL_set_bio(connector.get(), near, near);
  SSL_set_bio(listener.get(), far, far);
  for (SSL *side : {connector.get(), listener.get()})
    SSL_set_verify(side, SSL_CTX_get_verify_mode(context), [](int, X509_STORE_CTX *) { return 1; });
  constexpr int kMostFlights = 4;
  for (int flight = 0; flight < kMostFlights; ++flight) {
    const int connected = SSL_connect(connector.get());
    if (connected != 1 && !SSL_want_read(connector.get()))
      return false;
    const int accepted = SSL_accept(listener.get());
    if (accepted == 1 || !SSL_want_read(listener.get()))
      return accepted == 1;
  }
  return false;
}

} // namespace

const char *lastTlsError() {
  const char *reason = ERR_reason_error_string(ERR_peek_error());
  return reason != nullptr ? reason : "no reason given";
}

void requireOfOpenSsl(bool isAllowed, std::string_view what) {
  if (isAllowed)
    return;
  const std::string reason = ERR_peek_error() != 0 ? fmt::format(" ({})", lastTlsError()) : "";
  ERR_clear_error();
  const std::shared_ptr<char> file(CONF_get1_default_config_file(),
                                   [](char *name) { OPENSSL_free(name); });
  fail(Fault::Machine,
       "this machine's OpenSSL configuration forbids {}{}, which Wavegate needs; allow it in {}, "
       "or name another openssl.cnf in OPENSSL_CONF",
       what, reason, file ? file.get() : "openssl.cnf");
}

std::shared_ptr<SSL_CTX> newTlsContext(const Identity &identity) {
  ERR_clear_error();
  std::shared_ptr<SSL_CTX> owner(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  SSL_CTX *context = owner.get();
  requireOfOpenSsl(context != nullptr && useOnlyTls13(context), "TLS 1.3");
  requireOfOpenSsl(useKey(context, identity.handle()), "Ed25519");
  // With no resumption, every connection proves both keys.
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_mode(context, SSL_MODE_NO_AUTO_CHAIN);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  // The trial comes first, since the list replaces that of the configuration.
  requireOfOpenSsl(canMeetItself(context) && SSL_CTX_set1_sigalgs_list(context, "ed25519"),
                   "TLS 1.3 with Ed25519");
  ERR_clear_error();
  return owner;
}

} // namespace wavegate::transport
