#pragma once

#include "runtime/crypto/constant_time.h"
#include "runtime/support/block.h"

#include <optional>

namespace wavegate::crypto {

/// The garbler's free-XOR offset. An evaluator who learns it can open every wire, so it has no
/// copy, comparison or printing, and it wipes itself. Each run draws its own.
class Delta {
public:
  /// Draws 127 bits from the operating system; the lowest bit is always 1.
  Delta();
  /// The offset of a prepared run, which drew it at random.
  struct Stored {
    const Block &bits;
  };
  explicit Delta(Stored stored) : bits_{stored.bits.low | 1, stored.bits.high} {}
  Delta(const Delta &) = delete;
  Delta &operator=(const Delta &) = delete;
  ~Delta();

  /// The label for `bit`, which is 0 or 1, given the label for 0. Constant time.
  [[nodiscard]] Block encode(Block zero, uint8_t bit) const {
    return zero ^ bits_.times(opaque(bit));
  }

  /// The bit that a returned output label stands for, or nothing if it is neither of the wire's
  /// labels, in which case the run must end. The time shows only whether the label was genuine.
  [[nodiscard]] std::optional<uint8_t> decode(Block zero, Block label) const;

  /// The bits themselves, for gate kernels and oblivious transfer. Wipe any copy.
  [[nodiscard]] const Block &exposeToGarble() const { return bits_; }

private:
  Block bits_;
};

} // namespace wavegate::crypto
