// The linker puts these between the gates on shares and the libraries below them, so the product
// needs no way to show its secrets.
#pragma once

#include "runtime/ot/silent_ot.h"

#include <functional>

namespace wavegate::test {

/// Hears both parties, from many threads, for as long as it exists. Each function may be empty, and
/// may throw.
struct Taps {
  struct Exchange {
    const void *connection;
    std::span<const std::byte> sent;
    bool isOfSupply; ///< Or else of gates or conversions.
  };

  Taps();
  Taps(const Taps &) = delete;
  Taps &operator=(const Taps &) = delete;
  ~Taps();

  /// A silent OT begins. The receiver's has no offset.
  std::function<void(const crypto::Delta *, const std::array<uint8_t, 32> &sessionId)> onSupply;
  std::function<void(std::span<const ot::Products>)> onProducts;
  std::function<void(std::span<const Block>)> onCots;
  /// Comes before the bytes of a Duplex travel.
  std::function<void(const Exchange &)> onExchange;
};

} // namespace wavegate::test
