#include "runtime/sets/intersection.h"

#include "runtime/crypto/random.h"
#include "runtime/protocol/messages.h"
#include "runtime/support/machine.h"

#include <atomic>
#include <cassert>

namespace wavegate::sets {
namespace {

using curves::kPointBytes;
using transport::Stream;
using Content = Records::Content;

static_assert(values::kMaxItemBytes <= curves::kMaxTextBytes);

/// One side's multiplications by one scalar, a portion at a time.
class Pass {
public:
  /// The products are tags, unless they are as wide as points.
  Pass(const curves::Scalar &scalar, const Records *points, const Records &products)
      : scalar_(scalar), points_(points), products_(products),
        forms_{points == nullptr ? curves::domainOf("WAVEGATE-V1-PSI") : curves::Domain{},
               products.width() < kPointBytes ? curves::domainOf("WAVEGATE-V1-TAG")
                                              : curves::Domain{},
               static_cast<uint32_t>(products.width())} {}

  [[nodiscard]] bool isDone() const { return done_ == products_.size(); }
  [[nodiscard]] size_t productBytes() const { return products_.width(); }
  /// How many operands are done after the next portion.
  [[nodiscard]] size_t nextEnd(const Side &side) const {
    return std::min(done_ + side.multiplier.portion(), products_.size());
  }

  /// Returns the new products.
  std::span<std::byte> advance(const Side &side) {
    const size_t first = std::exchange(done_, nextEnd(side));
    const size_t count = done_ - first;
    const curves::Operands operands =
        points_ == nullptr
            ? curves::Operands(side.items.subspan(first, count))
            : curves::Operands(std::span<const std::byte>(points_->part(first, count)));
    if (!side.multiplier.multiply(forms_, scalar_, operands, products_.part(first, count)))
      fail(Fault::Peer, "the peer sent bytes that are no point of the group, or its identity");
    return products_.part(first, count);
  }

private:
  const curves::Scalar &scalar_;
  const Records *points_; ///< Null if the operands are the side's items.
  const Records &products_;
  curves::Forms forms_;
  size_t done_ = 0;
};

/// What both roles have. A role declares its buffers before its Flows, whose threads use them.
class Role {
protected:
  Role(transport::Link &link, const Deal &deal, const Side &side)
      : link_(link), deal_(deal), side_(side) {}

  struct Flows {
    Stream out;
    Stream in;
  };

  [[nodiscard]] Flows open() const {
    const uint64_t toSender = deal_.receiverSize() * kPointBytes;
    const uint64_t toReceiver = toSender + deal_.senderSize() * deal_.tagBytes();
    const bool receives = deal_.party == deal_.receiver;
    return {
        {link_, Stream::Direction::Send, deal_.connections, receives ? toSender : toReceiver},
        {link_, Stream::Direction::Receive, deal_.connections, receives ? toReceiver : toSender}};
  }

  std::span<std::byte> advance(Pass &pass) {
    link_.check();
    const std::span<std::byte> made = pass.advance(side_);
    done_ += made.size() / pass.productBytes();
    side_.progress(done_, deal_.multiplicationsOf(deal_.party));
    return made;
  }

  [[nodiscard]] bool revealsItems() const { return deal_.reveal != Reveal::Count; }
  [[nodiscard]] bool senderLearns() const { return deal_.learns[otherParty(deal_.receiver)]; }
  /// A bit for each of the sender's tags, lowest first, if it learns which match.
  [[nodiscard]] SecretVector<uint8_t> emptyMarks() const {
    return SecretVector<uint8_t>(revealsItems() && senderLearns() ? (deal_.senderSize() + 7) / 8
                                                                  : 0);
  }

  transport::Link &link_;
  const Deal &deal_;
  const Side &side_;

private:
  uint64_t done_ = 0;
};

class Receiver : Role {
public:
  Receiver(transport::Link &link, const Deal &deal, const Side &side) : Role(link, deal, side) {}

  std::optional<Matches> play() {
    std::vector<std::span<std::byte>> portions;
    for (Pass blinding(side_.scalar, nullptr, points_); !blinding.isDone();)
      flows_.out.post(portions.emplace_back(advance(blinding)));
    // The answers take the place of the points that have left.
    for (uint64_t end = 0; const std::span<std::byte> portion : portions) {
      flows_.out.wait(end += portion.size());
      flows_.in.post(portion);
    }
    const uint64_t end = flows_.in.post(peerTags_.all());
    const curves::Scalar inverse = side_.scalar.inverse();
    for (Pass unblinding(inverse, &points_, ownTags_); !unblinding.isDone();) {
      flows_.in.wait(unblinding.nextEnd(side_) * kPointBytes);
      advance(unblinding);
    }
    const Order own(ownTags_, side_.pool);
    flows_.in.wait(end);
    std::ignore = link_.receive(protocol::kDone, 0);
    // The time that matching takes would tell of the result.
    if (!senderLearns())
      link_.send(protocol::kDone, {});
    SecretVector<uint8_t> marks = emptyMarks();
    Matches matches = match(own.entries(), marks);
    if (senderLearns() && revealsItems())
      link_.sendExactly(protocol::kMatches, as_bytes(std::span(marks)));
    else if (senderLearns())
      protocol::sendPlain(link_, protocol::kMatches, matches.count);
    return matches;
  }

private:
  Matches match(std::span<const Entry> own, std::span<uint8_t> marks) const {
    Matches matches;
    auto next = own.begin();
    Entry before{};
    for (uint32_t place = 0; place < peerTags_.size(); ++place) {
      const Entry tag = Entry::of(peerTags_, place);
      if (tag.key() < std::exchange(before, tag).key())
        fail(Fault::Peer, "the peer sent its tags out of order");
      while (next != own.end() && next->key() < tag.key())
        ++next;
      if (next == own.end() || next->key() != tag.key())
        continue;
      ++matches.count;
      if (revealsItems())
        matches.indices.push_back(next->index);
      if (!marks.empty())
        marks[place / 8] |= 1 << place % 8;
      ++next;
    }
    return matches;
  }

  const Records points_{deal_.receiverSize(), kPointBytes, Content::Points};
  const Records ownTags_{deal_.receiverSize(), deal_.tagBytes(), Content::Items};
  const Records peerTags_{deal_.senderSize(), deal_.tagBytes(), Content::Points};
  Flows flows_ = open();
};

class Sender : Role {
public:
  Sender(transport::Link &link, const Deal &deal, const Side &side) : Role(link, deal, side) {}

  std::optional<Matches> play() {
    flows_.in.post(points_.all());
    Pass tagging(side_.scalar, nullptr, tags_);
    // The receiver waits for the answers, so this side's own items only fill the gaps.
    for (Pass answering(side_.scalar, &points_, points_); !answering.isDone();) {
      const uint64_t needed = answering.nextEnd(side_) * kPointBytes;
      while (flows_.in.completed() < needed && !tagging.isDone())
        advance(tagging);
      flows_.in.wait(needed);
      if (const std::span<std::byte> answers = advance(answering); revealsItems())
        flows_.out.post(answers);
    }
    if (!revealsItems())
      sendShuffled();
    while (!tagging.isDone())
      advance(tagging);
    const Order own(tags_, side_.pool);
    own.gather(tags_, sortedTags_, side_.pool);
    flows_.out.wait(flows_.out.post(sortedTags_.all()));
    // Until this the receiver keeps its connections, whose end would look like a failure.
    link_.send(protocol::kDone, {});
    if (senderLearns())
      return receiveMatches(own.entries());
    std::ignore = link_.receive(protocol::kDone, 0);
    return std::nullopt;
  }

private:
  /// Sorting these pseudorandom bytes hides which answer belongs to which point.
  void sendShuffled() {
    const Order order(points_, side_.pool);
    // A receiver that repeats each point its own number of times could tell them apart.
    std::atomic<bool> repeats = false;
    order.forEachTie(side_.pool, [&](std::span<Entry>) { repeats = true; });
    if (repeats)
      fail(Fault::Peer, "the peer sent one point twice");
    order.gather(points_, sortedPoints_, side_.pool);
    flows_.out.post(sortedPoints_.all());
  }

  Matches receiveMatches(std::span<const Entry> own) {
    Matches matches;
    SecretVector<uint8_t> marks = emptyMarks();
    if (revealsItems())
      link_.receiveExactly(protocol::kMatches, as_writable_bytes(std::span(marks)));
    else
      matches.count = protocol::receivePlain<uint64_t>(link_, protocol::kMatches);
    for (size_t place = 0; place < 8 * marks.size(); ++place) {
      if ((marks[place / 8] >> place % 8 & 1) == 0)
        continue;
      if (place >= own.size())
        fail(Fault::Peer, "the peer sent a malformed list of matches");
      matches.indices.push_back(own[place].index);
      ++matches.count;
    }
    if (matches.count > std::min(deal_.sizes.alice, deal_.sizes.bob))
      fail(Fault::Peer, "the peer counts more matches than there are items");
    return matches;
  }

  const Records points_{deal_.receiverSize(), kPointBytes, Content::Points};
  const Records sortedPoints_{revealsItems() ? 0 : deal_.receiverSize(), kPointBytes,
                              Content::Points};
  const Records tags_{deal_.senderSize(), deal_.tagBytes(), Content::Items};
  const Records sortedTags_{deal_.senderSize(), deal_.tagBytes(), Content::Points};
  Flows flows_ = open();
};

template <typename Player>
std::optional<Matches> playAs(transport::Link &link, const Deal &deal, const Side &side) {
  // A Stream that ends unfinished would give the peer the wrong reason, so it outlives the failure.
  std::optional<Player> player;
  return protocol::givingUpOnFailure(link, [&] { return player.emplace(link, deal, side).play(); });
}

} // namespace

void pad(values::ItemList &list, uint32_t size) {
  constexpr size_t kItemBytes = 1 + sizeof(Block);
  constexpr size_t kAtOnce = 4096;
  requireMemory(1.0 * size * (kItemBytes + sizeof(std::string_view)), "the padded items");
  list.items.reserve(size);
  SecretVector<char> random(kAtOnce * kItemBytes);
  while (list.items.size() < size) {
    crypto::fillRandom(as_writable_bytes(std::span(random)));
    const std::span<char> kept = list.keep({random.data(), random.size()});
    for (size_t at = 0; at < kept.size() && list.items.size() < size; at += kItemBytes) {
      kept[at] = '\n';
      list.items.emplace_back(&kept[at], kItemBytes);
    }
  }
}

void requireRoom(const Deal &deal) {
  const double tag = deal.tagBytes();
  const double points = deal.receiverSize();
  const double tags = deal.senderSize();
  requireMemory(deal.party == deal.receiver
                    ? points * (kPointBytes + tag + sizeof(Entry)) + tags * tag
                    : points * (2 * kPointBytes + sizeof(Entry)) + tags * (2 * tag + sizeof(Entry)),
                "these sets");
}

std::optional<Matches> intersect(transport::Link &link, const Deal &deal, const Side &side) {
  assert(side.items.size() == deal.sizes[deal.party]);
  if (deal.hasEmptySet())
    return deal.learns[deal.party] ? std::optional(Matches()) : std::nullopt;
  return deal.party == deal.receiver ? playAs<Receiver>(link, deal, side)
                                     : playAs<Sender>(link, deal, side);
}

} // namespace wavegate::sets
