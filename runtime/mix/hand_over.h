// Bits that leave one garbling as shares, and enter the other as labels.
//
// The garbler draws each label for 0, W0, beforehand, so that it can garble a turn before the turn
// ahead of it is evaluated. The evaluator chooses a COT with its share, which gives the garbler K
// and it K ⊕ xE·Δ. Once the garbler has its own share it sends K ⊕ W0 ⊕ xG·Δ, and the sum of the
// two is the label of the bit.
#pragma once

#include "runtime/mix/port.h"
#include "runtime/transport/duplex.h"

namespace wavegate::mix {

/// The way into one garbling. It has a thread and a connection of its own, so that its messages
/// never wait behind tables that nobody reads, and no engine waits to send them.
class HandOver {
public:
  /// `into` has started, and outlives this. The id is new for each.
  HandOver(transport::Link &link, Port &into, Block sessionId);

  /// Orders the bits at these addresses, of which there are some, from the other garbling.
  void order(Addresses addresses, Port &from);
  /// After the last order has been carried out.
  void finish();

private:
  void serve(Block sessionId);

  Port &into_;
  transport::Duplex connection_;
  // An empty list ends the thread.
  Mailbox<Labels> zeros_;
  Mailbox<SecretBits> shares_;
  Mailbox<Labels> arrived_;
  LinkedThread thread_;
};

} // namespace wavegate::mix
