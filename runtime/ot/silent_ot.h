// Silent OT: any number of random correlated transfers (COTs), for under half a bit each.
//
// The parties make one object each, with the same session id and total, and make the same calls
// with the same counts. The first call takes five flights, and after it only the sender sends.
// Nothing travels ahead of the call that needs it, so both may stop after any call. Messages are
// under 1 MiB, and their sizes follow from the counts alone. The session id is public, and new for
// every pair of objects. Devices and threads may differ between the parties.
#pragma once

#include "runtime/crypto/delta.h"
#include "runtime/ot/base_ot.h"
#include "runtime/ot/products.h"

#include <memory>
#include <string>

namespace wavegate::ot {

class Extension;

/// One party, for one thread at a time. After a failure it can only be destroyed.
class SilentOt {
public:
  struct Options {
    /// The CPU serves a device that has no silent OT of its own, and a small total.
    std::string device = "cpu";
    unsigned threads = 0;   ///< For 0, one for each core.
    uint64_t totalCots = 0; ///< All that will be asked for, or more. Asking past it is a bug.
  };

  /// Sends nothing yet. `delta` is null for the receiver. It and the channel outlive this. Fails
  /// with Fault::Machine if the GPU is unusable or full, and the CPU may then be tried.
  SilentOt(Channel &channel, const crypto::Delta *delta, const std::array<uint8_t, 32> &sessionId,
           const Options &options);
  ~SilentOt();

  /// The name of the device that does the work: a string literal.
  [[nodiscard]] std::string_view device() const { return device_; }

  /// Hashes the next COTs, 64 for each element.
  void makeProducts(std::span<Products> products);

  /// The next COTs as they are, a multiple of 64. The sender's K has bit 0 clear. The receiver's
  /// is K ⊕ r·Δ, so its bit 0 is its random choice r.
  void makeCots(std::span<Block> cots);

private:
  Extension &spend(uint64_t cots);

  Channel &channel_;
  const crypto::Delta *delta_;
  Block bootstrapId_;
  uint64_t totalCots_;
  std::string_view device_;
  uint64_t spent_ = 0;
  std::unique_ptr<Extension> extension_;
};

/// One of a session's public keys: the start of SHA-256 of the sets' names, its purpose and the id.
[[nodiscard]] Block silentKey(const char *purpose, const std::array<uint8_t, 32> &sessionId);

struct SilentBytes {
  uint64_t ofSender;
  uint64_t ofReceiver;
};

/// What each side sends if all of `totalCots` are asked for, with the bootstrap.
[[nodiscard]] SilentBytes silentBytes(uint64_t totalCots);

} // namespace wavegate::ot
