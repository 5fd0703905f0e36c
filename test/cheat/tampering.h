#pragma once

#include "runtime/protocol/messages.h"

namespace wavegate::test {

/// Sees each message of a known length on any link: before it is sent, or once it has arrived.
using Tamper =
    std::function<void(transport::Link &, transport::MessageType, std::span<std::byte> message)>;

struct Tampering {
  Tamper onSend;
  Tamper onReceive;
};

/// It must not change while a party runs.
[[nodiscard]] Tampering &tampering();

/// Stops as a party does that loses its connection.
[[noreturn]] inline void hangUp() { fail(Fault::Machine, "the cheat hangs up"); }

} // namespace wavegate::test
