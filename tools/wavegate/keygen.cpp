#include "runtime/transport/tls_policy.h"
#include "tools/wavegate/commands.h"
#include "tools/wavegate/console.h"
#include "tools/wavegate/interruption.h"

namespace wavegate::command {

void keygen(const std::string &path) {
  const DeferredStop stop(DeferredStop::Work::Finishes);
  const auto identity = transport::Identity::generate();
  // A key that this machine may not use is refused before its fingerprint goes to a peer.
  std::ignore = transport::newTlsContext(identity);
  identity.save(path);
  printResult(identity.fingerprint().format() + "\n");
}

} // namespace wavegate::command
