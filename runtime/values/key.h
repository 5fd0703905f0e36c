// Keys, which become digests. A key that was rewritten matches nothing, and no result shows that.
#pragma once

#include "runtime/support/packed_bits.h"
#include "runtime/values/place.h"

namespace wavegate::values {

/// The text less the spaces around it, no-break ones too.
[[nodiscard]] std::string_view keyOf(std::string_view text);

/// Fails if the key is a rounded number, or is not UTF-8.
void checkKey(std::string_view key, const Place &place);
/// `what` names the text in the message.
void requireUtf8(std::string_view text, std::string_view what, const Place &place);
/// As 1.2E+11 or 1e+05 has.
[[nodiscard]] bool hasExponent(std::string_view key);
/// Whether the key could be an integer that was saved as 123.0, 1,234 or ="123".
[[nodiscard]] bool mayBeRewritten(std::string_view key);
/// The key from its first character on that cannot be seen, or that Unicode usually joins to the
/// one before it. Empty if there is none.
[[nodiscard]] std::string_view fromHiddenCharacter(std::string_view key);

/// Appends the lowest `width` bits of the key's SHA-256, taken as a big-endian number.
void appendDigest(std::string_view key, uint32_t width, PackedBits &bits);

} // namespace wavegate::values
