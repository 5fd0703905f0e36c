#pragma once

#include "runtime/ot/channel.h"
#include "runtime/protocol/messages.h"

namespace wavegate::protocol {

/// Carries oblivious transfer on the control connection.
class TransferChannel final : public ot::Channel {
public:
  explicit TransferChannel(transport::Link &link) : link_(link) {}
  void send(std::span<const std::byte> message) override { link_.sendExactly(kTransfer, message); }
  void receive(std::span<std::byte> message) override { link_.receiveExactly(kTransfer, message); }

private:
  transport::Link &link_;
};

} // namespace wavegate::protocol
