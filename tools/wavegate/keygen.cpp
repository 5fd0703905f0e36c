#include "runtime/transport/keys.h"
#include "tools/wavegate/commands.h"
#include "tools/wavegate/console.h"
#include "tools/wavegate/interruption.h"

namespace wavegate::command {

void keygen(const std::string &path) {
  const DeferredStop stop(DeferredStop::Work::Finishes);
  const auto identity = transport::Identity::generate();
  identity.save(path);
  printResult(identity.fingerprint().format() + "\n");
}

} // namespace wavegate::command
