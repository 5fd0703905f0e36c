// Multiplies many elements of ristretto255 by one secret scalar, on either device.
#pragma once

#include "runtime/curves/product.h"
#include "runtime/curves/scalar.h"
#include "runtime/device/probe.h"

#include <memory>
#include <string_view>

namespace wavegate::curves {

constexpr size_t kMaxTextBytes = 1 << 16;

/// `name` has from 1 to 63 bytes.
[[nodiscard]] Domain domainOf(std::string_view name);

/// Texts of at most kMaxTextBytes, or else encodings that lie end to end.
class Operands {
public:
  Operands(std::span<const std::string_view> texts) : texts_(texts) {}
  Operands(std::span<const std::byte> points) : points_(points) {}

  [[nodiscard]] size_t size() const { return texts_.size() + points_.size() / kPointBytes; }
  Bytes operator[](size_t index) const {
    if (texts_.empty())
      return {reinterpret_cast<const uint8_t *>(&points_[index * kPointBytes]), kPointBytes};
    return {reinterpret_cast<const uint8_t *>(texts_[index].data()),
            static_cast<uint32_t>(texts_[index].size())};
  }

private:
  std::span<const std::string_view> texts_;
  std::span<const std::byte> points_;
};

/// One thread at a time may use it. Its time depends only on the operands' number and lengths.
class Multiplier {
public:
  virtual ~Multiplier() = default;

  /// How many operands use the device well in one call, which then ends within a tenth of a second.
  [[nodiscard]] virtual size_t portion() const = 0;

  /// Writes the products end to end. They may replace points, if they are points too. Returns false
  /// if an operand is no point or the identity, and then no product may be used. The scalar must
  /// not be zero.
  [[nodiscard]] virtual bool multiply(const Forms &forms, const Scalar &scalar, Operands operands,
                                      std::span<std::byte> products) = 0;
};

/// In the order of preference, with the CPU last.
[[nodiscard]] std::span<const device::Device> devices();
/// `threads` are for the CPU. Fails with Fault::Machine if the device cannot be used.
[[nodiscard]] std::unique_ptr<Multiplier> makeMultiplier(std::string_view device, unsigned threads);
/// For forecasts: about what a multiplication takes on a GPU, or else on one thread.
[[nodiscard]] double secondsOfMultiplication(bool isOnGpu);

} // namespace wavegate::curves
