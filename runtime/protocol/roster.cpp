#include "runtime/protocol/roster.h"

#include "runtime/protocol/side.h"

#include <algorithm>

namespace wavegate::protocol {
namespace {

/// Of one side's table: 128 MiB.
constexpr uint64_t kMaxTableValues = 1 << 24;

[[noreturn]] void refuseSeries(transport::Link &link, const std::string &difference) {
  link.giveUp(transport::Reason::Disagreement);
  throw Error(Fault::Peer, difference);
}

void compareHeads(transport::Link &link, const RosterHead &own, const RosterHead &peer) {
  if (own.share != peer.share)
    refuseSeries(
        link,
        fmt::format("the ranks differ: this side is rank {} of {}, and the peer rank {} of {}",
                    own.share.rank, own.share.ranks, peer.share.rank, peer.share.ranks));
  if (own.sizeCount != peer.sizeCount)
    refuseSeries(link,
                 "the plans differ in their sizes; both need the same program, or the same plan");
}

bool expectsAnotherToken(const RosterHead &resuming, const RosterHead &other) {
  return resuming.peerToken != Token() && resuming.peerToken != other.token;
}

/// A side that was expected to have another token says whether that one was its own.
void compareTokens(transport::Link &link, const RosterHead &own, const RosterHead &peer,
                   const TokenTest &wasOwn) {
  constexpr std::string_view kRemedy =
      "each needs the same input as before, and --resume with its file of results if it had one";
  if (expectsAnotherToken(peer, own)) {
    const bool isSameBatch = wasOwn && wasOwn(peer.peerToken);
    sendPlain<uint8_t>(link, kRoster, isSameBatch);
    if (!isSameBatch)
      refuseSeries(
          link,
          fmt::format("the peer resumes a batch, but this side does not resume the same one; {}",
                      kRemedy));
  }
  if (expectsAnotherToken(own, peer) && receivePlain<uint8_t>(link, kRoster) != 1)
    refuseSeries(
        link,
        fmt::format("this side resumes a batch, but the peer does not resume the same one; {}",
                    kRemedy));
}

void sendLists(transport::Link &link, const Roster &own) {
  std::vector<uint8_t> packed((own.done.size() + 7) / 8);
  for (size_t i = 0; i < own.done.size(); ++i)
    packed[i / 8] |= own.done[i] << i % 8;
  link.sendExactly(kRoster, as_bytes(std::span(own.sizes.values)));
  link.sendExactly(kRoster, as_bytes(std::span(packed)));
}

/// `peer` has their lengths.
void receiveLists(transport::Link &link, Roster &peer) {
  std::vector<uint8_t> packed((peer.done.size() + 7) / 8);
  link.receiveExactly(kRoster, as_writable_bytes(std::span(peer.sizes.values)));
  link.receiveExactly(kRoster, as_writable_bytes(std::span(packed)));
  if (std::ranges::any_of(peer.sizes.values, [](int64_t size) { return size < SizeTable::kUnset; }))
    fail(Fault::Peer, "the peer sent a malformed list of its records");
  for (size_t i = 0; i < peer.done.size(); ++i)
    peer.done[i] = packed[i / 8] >> i % 8 & 1;
}

} // namespace

uint32_t countPairs(uint32_t alices, uint32_t bobs, Fault fault) {
  if (uint64_t{alices} * bobs > kMaxPairs)
    fail(fault, "{} records against {} pass the limit of {} pairs; split the files", alices, bobs,
         kMaxPairs);
  return alices * bobs;
}

Roster exchangeRosters(transport::Link &link, const Meeting &meeting, const Roster &own,
                       const TokenTest &wasOwn) {
  return givingUpOnFailure(link, [&] {
    const RosterHead ownHead{own.share, own.token, own.peerToken,
                             static_cast<uint32_t>(own.sizes.values.size() / own.sizes.records)};
    sendPlain(link, kRoster, ownHead);
    const auto head = receivePlain<RosterHead>(link, kRoster);
    compareHeads(link, ownHead, head);
    compareTokens(link, ownHead, head, wasOwn);
    if (uint64_t{std::max(own.sizes.records, meeting.peerRecords)} * head.sizeCount >
        kMaxTableValues)
      refuseSeries(link, fmt::format("the records pass the limit of {} sizes; split the files",
                                     kMaxTableValues));

    Roster peer{
        head.share,
        head.token,
        head.peerToken,
        {meeting.peerRecords, std::vector<int64_t>(size_t{meeting.peerRecords} * head.sizeCount)},
        std::vector<uint8_t>(own.done.size())};
    // In turn, since two long messages would wait for each other.
    if (meeting.party == plan::Party::Alice)
      sendLists(link, own);
    receiveLists(link, peer);
    if (meeting.party == plan::Party::Bob)
      sendLists(link, own);
    return peer;
  });
}

void partWithoutRun(transport::Link &link) {
  link.send(kDone, {});
  link.receiveExactly(kDone, {});
}

} // namespace wavegate::protocol
