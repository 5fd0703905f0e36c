// Decimals and floats, between text and bits. A text has a sign, a point and an exponent, or not.
#pragma once

#include "runtime/support/packed_bits.h"
#include "runtime/values/place.h"
#include "runtime/values/shapes.h"

namespace wavegate::values {

/// Fails unless the Decimal `type` holds the number exactly. `digits` is room to work in.
void appendDecimal(std::string_view text, const Type &type, const Place &place,
                   SecretVector<char> &digits, PackedBits &bits);
/// With all of its places.
[[nodiscard]] std::string formatDecimal(std::span<const uint8_t> bits, uint32_t places);

/// Appends the nearest Float, or what "inf", "-inf" or "nan" names. Fails if a number overflows.
void appendFloat(std::string_view text, const Type &type, const Place &place, PackedBits &bits);
/// The shortest text that reads back as these 32 or 64 bits and has a point or an exponent; or
/// "inf", "-inf" or "nan".
[[nodiscard]] std::string formatFloat(std::span<const uint8_t> bits);

} // namespace wavegate::values
