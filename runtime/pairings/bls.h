// Single operations on BLS12-381, on the host and on bytes. Only the time of hashing depends on
// its operands.
#pragma once

#include "runtime/support/secret.h"

#include <span>

namespace wavegate::pairings::bls {

enum class Group { First, Second };

/// A point in the usual compressed form.
using Encoding = SecretVector<uint8_t>;
[[nodiscard]] constexpr size_t bytesOf(Group group) { return group == Group::First ? 48 : 96; }

/// expand_message_xmd of RFC 9380, with SHA-256. The domain has at most 255 bytes.
[[nodiscard]] std::vector<uint8_t> expand(std::span<const uint8_t> message, std::string_view domain,
                                          uint16_t length);

/// The hash of RFC 9380 to a group, times any scalar. That has whole 32-bit words, and its lowest
/// byte comes first.
[[nodiscard]] Encoding hashTo(Group group, std::span<const uint8_t> message,
                              std::string_view domain, std::span<const uint8_t> scalar = {});

/// Twelve big-endian numbers of 48 bytes, or nothing unless both are points of their groups.
[[nodiscard]] SecretVector<uint8_t> pair(std::span<const uint8_t> first,
                                         std::span<const uint8_t> second);

} // namespace wavegate::pairings::bls
