// What the parties of a batch tell each other after the greeting. All of it is public.
#pragma once

#include "runtime/protocol/handshake.h"
#include "runtime/support/error.h"

namespace wavegate::protocol {

/// Of Alice's records times Bob's. Pair a·B + b has her record a and his record b, of B.
constexpr uint64_t kMaxPairs = 1 << 24;

/// The sizes that each of a party's records sets.
struct SizeTable {
  static constexpr int64_t kUnset = -1;
  uint32_t records = 0;
  /// Record by record, one for each of the program's sizes.
  std::vector<int64_t> values;
};

/// One of several pairs of processes among which a batch is divided.
struct Rank {
  uint32_t number = 0;
  uint32_t count = 1;
  friend bool operator==(Rank, Rank) = default;
};

/// Names one party's part in a batch, over all its interruptions. It is random, and no key.
using Token = std::array<uint8_t, 16>;
using TokenTest = std::function<bool(const Token &)>;

struct RecordList {
  Rank rank;
  Token token{};
  Token peerToken{}; ///< Of the peer with whom its results so far were made; zero if it has none.
  SizeTable sizes;
  std::vector<uint8_t> done; ///< For each pair, 1 if this side has its result.
};

/// As it is sent, before the sizes and the results that are done.
struct RecordListHead {
  Rank rank;
  Token token;
  Token peerToken;
  uint32_t sizeCount;
};

/// Fails with `fault` if the pairs are too many.
[[nodiscard]] uint32_t countPairs(uint32_t alices, uint32_t bobs, Fault fault);

/// Returns the peer's. Both sides fail with Fault::Peer unless they have the same rank, and each
/// has the token that the other expects, or finds that it `wasOwn` in an earlier run.
[[nodiscard]] RecordList exchangeRecordLists(transport::Link &link, const Meeting &meeting,
                                             const RecordList &own, const TokenTest &wasOwn = {});

/// For a rank with no pairs, so that neither side leaves while the other still finds that out.
void partWithoutRun(transport::Link &link);

} // namespace wavegate::protocol
