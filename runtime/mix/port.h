#pragma once

#include "runtime/garble/partner.h"
#include "runtime/mix/mailbox.h"

namespace wavegate::mix {

using Addresses = std::vector<uint32_t>;
using Labels = SecretVector<Block>;

/// The way into and out of this party's engine of one garbling. One thread places orders, in the
/// order of the slots, and the engine's thread carries them out between stretches. An order waits
/// while some 60 MB of others do.
class Port final : public garble::Partner {
public:
  explicit Port(const transport::Link &link);

  void write(Addresses addresses, Labels labels);
  /// The labels are the next that `source` gets.
  void writeFrom(Addresses addresses, Mailbox<Labels> &source);
  /// The colours of the two parties' labels are shares of the bit.
  void readShares(Addresses addresses, Mailbox<SecretBits> &target);
  /// The stretch may start, once the orders so far are carried out.
  void release(uint64_t stretch);

  /// Room for labels, in memory that an earlier order had if there is such: fresh pages cost more
  /// than converting a bit does.
  [[nodiscard]] Labels makeRoom(size_t count);

  /// The offset, if this party is the garbler; else null.
  [[nodiscard]] const crypto::Delta *delta() const { return delta_; }

  void start(const crypto::Delta *delta) override { delta_ = delta; }
  void catchUp(uint64_t stretch, garble::Engine &engine) override;

private:
  struct Order {
    Addresses addresses;
    Labels labels;
    Mailbox<Labels> *source = nullptr;
    Mailbox<SecretBits> *target = nullptr;
    uint64_t releases = 0;
  };

  void place(Order order);

  Mailbox<Order> orders_;
  const crypto::Delta *delta_ = nullptr;
  std::mutex mutex_; // Guards the spares.
  std::vector<Labels> spares_;
};

} // namespace wavegate::mix
