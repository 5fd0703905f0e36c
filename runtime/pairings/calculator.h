// Pairings and the operations beside them, in batches and on either device.
#pragma once

#include "runtime/pairings/groups.h"

#include <memory>
#include <optional>
#include <string_view>

namespace wavegate::pairings {

/// The first operand that is not below the prime, or is a point outside its group.
struct Invalid {
  size_t index;
  bool isRight;
};

/// One thread at a time may use it. Its time depends only on the operation and the count.
class Calculator {
public:
  virtual ~Calculator() = default;

  /// How many pairings use the device well in one call.
  [[nodiscard]] virtual size_t portion() const = 0;
  /// The spans hold equally many, as Groups::widthsOf() has them, and do not overlap. If an operand
  /// is invalid, no result may be used.
  [[nodiscard]] virtual std::optional<Invalid> calculate(Operation operation,
                                                         std::span<const uint32_t> left,
                                                         std::span<const uint32_t> right,
                                                         std::span<uint32_t> results) = 0;

protected:
  [[nodiscard]] static std::optional<Invalid> firstOf(std::span<const uint8_t> faults);
};

/// `threads` are for the CPU. Fails with Fault::Machine if the device cannot be used.
[[nodiscard]] std::unique_ptr<Calculator> makeCalculator(const Groups &groups,
                                                         std::string_view device, unsigned threads);

} // namespace wavegate::pairings
