// AND gates on shares: Goldreich, Micali and Wigderson, with Beaver's triples.
#pragma once

#include "runtime/ot/silent_ot.h"
#include "runtime/plan/party.h"
#include "runtime/share/bits.h"

#include <functional>

namespace wavegate::share {

/// Who knows the left operand of an AND that needs the peer. A gate takes a triple if nobody does,
/// and otherwise one product.
enum class AndKind : uint8_t { Shared, AliceKnows, BobKnows };

/// How many ANDs need the peer.
struct AndCounts {
  uint64_t triples = 0;
  uint64_t products = 0;

  void add(const AndCounts &each, uint64_t times) {
    triples += each.triples * times;
    products += each.products * times;
  }
  /// The ot::Products that they use up, from a fresh AndGates or after its dropSpares().
  [[nodiscard]] uint64_t supplyWords() const { return 2 * wordsFor(triples) + wordsFor(products); }
  /// What each party sends for them.
  [[nodiscard]] uint64_t bytes() const { return triples / 4 + products / 8; }
};

/// One party's side of any number of gates at a time. The peer makes the same calls.
class AndGates {
public:
  /// Fills its argument with products that nothing has used.
  using Take = std::function<void(std::span<ot::Products>)>;
  /// Sends the first, and fills the second with what the peer sends.
  using Exchange = std::function<void(std::span<const std::byte>, std::span<std::byte>)>;

  /// `isSender` says whether this side is the sender of the products' COTs.
  AndGates(plan::Party party, bool isSender, Take take, Exchange exchange)
      : party_(party), isSender_(isSender), take_(std::move(take)), exchange_(std::move(exchange)) {
  }

  /// A run of lanes, whose shares are XORed with `flip`.
  struct Operand {
    const Word *words;
    Word flip;
  };

  /// Adds a gate for each lane. Where a party knows `left`, its share of that is the value.
  void push(AndKind kind, Operand left, Operand right, size_t lanes);
  /// Computes the gates that were pushed since the last call, in one exchange; or in none, if there
  /// are no gates.
  void compute();
  /// Takes the results of the next `lanes` gates of that kind, in the order of their pushing.
  void pop(AndKind kind, Word *results, size_t lanes);
  /// Forgets the unused bits of the last words that it took.
  void dropSpares() { triples_.spareBits = products_.spareBits = 0; }

  [[nodiscard]] uint64_t exchanges() const { return exchanges_; }

private:
  struct Queue {
    Words left;
    Words right;
    Words results;
    size_t pushed = 0;
    size_t popped = 0;
    size_t firstWord = 0; ///< Of its part of the message.
  };

  /// Hands out each bit of some words once, though a round seldom ends where a word does.
  template <size_t Planes>
  struct Dealer {
    /// The first word of each plane is the last that was taken, and has spare bits at its top.
    std::array<Words, Planes> taken;
    size_t spareBits = 0;

    /// Returns how many words each plane needs after its first, and makes room for them.
    size_t prepare(size_t count);
    void deal(size_t count, std::array<Words, Planes> &hand);
  };

  void dealTriples(size_t count);
  void dealProducts(size_t count, std::array<Words, 2> &hand);
  void maskShared(Queue &queue);
  void maskKnown(Queue &queue, plan::Party owner);
  void finishShared(Queue &queue);
  void finishKnown(Queue &queue, plan::Party owner);
  Queue &queueOf(AndKind kind) { return queues_[static_cast<size_t>(kind)]; }
  Queue &queueKnownTo(plan::Party owner) {
    return queueOf(owner == plan::Party::Alice ? AndKind::AliceKnows : AndKind::BobKnows);
  }

  plan::Party party_;
  bool isSender_;
  Take take_;
  Exchange exchange_;
  std::array<Queue, 3> queues_;
  SecretVector<ot::Products> supplied_;
  Dealer<3> triples_;
  Dealer<2> products_;
  std::array<Words, 3> triple_;                 // This round's a, b and c.
  plan::ByParty<std::array<Words, 2>> product_; // This round's factors and masks, by owner.
  Words sent_;
  Words received_;
  uint64_t exchanges_ = 0;
};

} // namespace wavegate::share
