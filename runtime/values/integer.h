// Exact integers, between text and bits. The bits are in two's complement, lowest first.
#pragma once

#include "runtime/support/packed_bits.h"
#include "runtime/values/letters.h"
#include "runtime/values/place.h"

namespace wavegate::values {

/// Appends the `type.bits` bits of a sign, if any, and decimal digits or "0x" and hexadecimal ones.
/// Fails for other text, and for a value that does not fit.
void appendInteger(std::string_view text, const Type &type, const Place &place, PackedBits &bits);

/// In decimal, or as "-0x0f", with a digit for every four bits.
[[nodiscard]] std::string formatInteger(std::span<const uint8_t> bits, bool isSigned,
                                        bool inHexadecimal);

/// A number as tables show it, less any decimals and exponent. `digits` is room for the result.
/// Fails unless it is certain which integer is meant.
[[nodiscard]] std::string_view wholeNumber(std::string_view text, const Place &place,
                                           SecretVector<char> &digits);

} // namespace wavegate::values
