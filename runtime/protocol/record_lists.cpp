#include "runtime/protocol/record_lists.h"

#include "runtime/protocol/messages.h"
#include "runtime/support/option_names.h"

#include <algorithm>

namespace wavegate::protocol {
namespace {

/// Of one side's table: 128 MiB.
constexpr uint64_t kMaxTableValues = 1 << 24;

void compareHeads(transport::Link &link, const RecordListHead &own, const RecordListHead &peer) {
  if (own.rank != peer.rank)
    disagree(link,
             fmt::format("the ranks differ: this side is rank {} of {}, and the peer rank {} of {}",
                         own.rank.number, own.rank.count, peer.rank.number, peer.rank.count));
  if (own.sizeCount != peer.sizeCount)
    disagree(link, "the plans differ in their sizes; both need the same program, or the same plan");
}

bool expectsAnotherToken(const RecordListHead &resuming, const RecordListHead &other) {
  return resuming.peerToken != Token() && resuming.peerToken != other.token;
}

/// A side that was expected to have another token says whether that one was its own.
void compareTokens(transport::Link &link, const RecordListHead &own, const RecordListHead &peer,
                   const TokenTest &wasOwn) {
  const std::string remedy = fmt::format(
      "each needs the same input as before, and {} with its file of results if it had one",
      option("resume"));
  if (expectsAnotherToken(peer, own)) {
    const bool isSameBatch = wasOwn && wasOwn(peer.peerToken);
    sendPlain<uint8_t>(link, kRecordList, isSameBatch);
    if (!isSameBatch)
      disagree(link, fmt::format(
                         "the peer resumes a batch, but this side does not resume the same one; {}",
                         remedy));
  }
  if (expectsAnotherToken(own, peer) && receivePlain<uint8_t>(link, kRecordList) != 1)
    disagree(link,
             fmt::format("this side resumes a batch, but the peer does not resume the same one; {}",
                         remedy));
}

/// Fills the lists of `peer`, which have their lengths.
void exchangeLists(transport::Link &link, const RecordList &own, RecordList &peer) {
  std::vector<uint8_t> sent((own.done.size() + 7) / 8);
  for (size_t i = 0; i < own.done.size(); ++i)
    sent[i / 8] |= own.done[i] << i % 8;
  std::vector<uint8_t> packed(sent.size());
  link.exchange(kRecordList, as_bytes(std::span(own.sizes.values)),
                as_writable_bytes(std::span(peer.sizes.values)));
  link.exchange(kRecordList, as_bytes(std::span(sent)), as_writable_bytes(std::span(packed)));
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

RecordList exchangeRecordLists(transport::Link &link, const Meeting &meeting, const RecordList &own,
                               const TokenTest &wasOwn) {
  return givingUpOnFailure(link, [&] {
    const RecordListHead ownHead{
        own.rank, own.token, own.peerToken,
        static_cast<uint32_t>(own.sizes.values.size() / own.sizes.records)};
    const RecordListHead head = exchangePlain(link, kRecordList, ownHead);
    compareHeads(link, ownHead, head);
    compareTokens(link, ownHead, head, wasOwn);
    if (uint64_t{std::max(own.sizes.records, meeting.peerRecords)} * head.sizeCount >
        kMaxTableValues)
      disagree(link, fmt::format("the records pass the limit of {} sizes; split the files",
                                 kMaxTableValues));

    RecordList peer{
        head.rank,
        head.token,
        head.peerToken,
        {meeting.peerRecords, std::vector<int64_t>(size_t{meeting.peerRecords} * head.sizeCount)},
        std::vector<uint8_t>(own.done.size())};
    exchangeLists(link, own, peer);
    return peer;
  });
}

void partWithoutRun(transport::Link &link) {
  link.send(kDone, {});
  link.receiveExactly(kDone, {});
}

} // namespace wavegate::protocol
