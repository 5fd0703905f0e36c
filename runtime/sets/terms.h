// What two parties settle after their greetings, and before any item is used.
#pragma once

#include "runtime/protocol/handshake.h"
#include "runtime/transport/stream.h"
#include "runtime/values/items.h"

namespace wavegate::sets {

enum class Reveal : uint8_t { Count, Items, Rows };
constexpr std::array<std::string_view, 3> kRevealNames = {"count", "items", "rows"};

/// One side's. All of it is public.
struct Terms {
  Reveal reveal = Reveal::Count;
  std::optional<plan::Party> to; ///< The only party that gets the result.
  values::ItemRules rules;
  values::ItemShape shape;
  uint32_t size = 0;     ///< With any padding.
  uint32_t accepted = 0; ///< The most items that the peer may have.
  transport::StreamWish streams{};
};

/// Fails with Fault::Peer if it is malformed.
[[nodiscard]] Terms readTerms(const SecretVector<std::byte> &bytes);

/// What both sides conclude from their terms.
struct Deal {
  plan::Party party = plan::Party::Alice; ///< This side.
  Reveal reveal = Reveal::Count;
  plan::ByParty<uint32_t> sizes{};
  plan::ByParty<bool> learns{true, true};
  /// It finds the matches, and multiplies each of its items twice. It always learns the result.
  plan::Party receiver = plan::Party::Alice;
  unsigned connections = 1;

  [[nodiscard]] uint64_t receiverSize() const { return sizes[receiver]; }
  [[nodiscard]] uint64_t senderSize() const { return sizes[otherParty(receiver)]; }
  [[nodiscard]] bool hasEmptySet() const { return sizes.alice == 0 || sizes.bob == 0; }
  /// So many that the chance of a false match is at most 2^-40.
  [[nodiscard]] uint32_t tagBytes() const;
  [[nodiscard]] uint64_t multiplicationsOf(plan::Party who) const;
};

/// Both sides fail with Fault::Peer, and say what differs, unless they ask for the same, have items
/// of one shape, and accept each other's sizes.
[[nodiscard]] Deal settle(transport::Link &link, plan::Party party, const Terms &own);

} // namespace wavegate::sets
