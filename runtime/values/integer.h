#pragma once

#include "runtime/support/secret.h"

#include <openssl/types.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace wavegate::values {

/// An exact integer, on its way between text and bits.
class Integer {
public:
  /// Reads a sign, if any, then decimal digits or "0x" and hexadecimal ones. Nothing for other
  /// text. To bound the time, a number far wider than any scalar is cut to one that is still wider.
  [[nodiscard]] static std::optional<Integer> parse(std::string_view text);
  /// `bits` are lowest first, in two's complement if signed.
  [[nodiscard]] static Integer fromBits(std::span<const uint8_t> bits, bool isSigned);

  [[nodiscard]] bool isNegative() const { return negative_; }
  /// The fewest bits that hold it: none for zero. If not `isSigned`, it must not be negative.
  [[nodiscard]] size_t width(bool isSigned) const;
  /// Appends the lowest `count` bits of its two's complement.
  void appendBits(size_t count, SecretBits &bits) const;

  [[nodiscard]] std::string decimal() const;
  /// Such as "-0x0f", with at least `digits` digits.
  [[nodiscard]] std::string hexadecimal(size_t digits) const;

private:
  using Number = std::unique_ptr<BIGNUM, void (*)(BIGNUM *)>;

  Integer();
  [[nodiscard]] std::string magnitude(char *(*print)(const BIGNUM *)) const;

  bool negative_ = false;
  /// The value, or its complement if negative, so that these bits are the two's complement's,
  /// or their inverse.
  Number pattern_;
};

} // namespace wavegate::values
