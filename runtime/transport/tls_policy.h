// This machine's OpenSSL configuration may forbid what Wavegate needs. It is obeyed, and named.
#pragma once

#include "runtime/transport/keys.h"

struct ssl_ctx_st;

namespace wavegate::transport {

/// The reason for the oldest of this thread's OpenSSL errors.
[[nodiscard]] const char *lastTlsError();

/// Unless `isAllowed`, fails with Fault::Machine, naming `what` and the configuration's file.
void requireOfOpenSsl(bool isAllowed, std::string_view what);

/// A context for TLS 1.3 in which both sides prove an Ed25519 key, this side that of `identity`.
/// Its owner must say which key to accept. Fails unless this machine can make such a connection.
[[nodiscard]] std::shared_ptr<ssl_ctx_st> newTlsContext(const Identity &identity);

} // namespace wavegate::transport
