#include "runtime/protocol/handshake.h"

#include "runtime/crypto/constant_time.h"
#include "runtime/crypto/random.h"
#include "runtime/protocol/messages.h"
#include "runtime/support/option_names.h"
#include "runtime/transport/wire.h"

#include <algorithm>
#include <fstream>

namespace wavegate::protocol {
namespace {

using transport::Link;
using transport::Reader;
using transport::Writer;

constexpr size_t kMaxWordBytes = 256;
constexpr size_t kMaxSizes = 1024;
constexpr size_t kDigitsShown = 12;
constexpr size_t kDifferencesShown = 4;

/// Whether `text` is safe to print: short, and visible ASCII only.
bool isWord(std::string_view text) {
  return !text.empty() && text.size() <= kMaxWordBytes &&
         std::all_of(text.begin(), text.end(), [](char c) { return c >= ' ' && c <= '~'; });
}

bool isDigest(std::string_view text) {
  return isWord(text) && text.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos;
}

void putSizes(Writer &message, const plan::SizeValues &sizes) {
  if (sizes.size() > kMaxSizes)
    fail(Fault::Usage, "a run takes at most {} sizes and constants", kMaxSizes);
  message.put<uint32_t>(sizes.size());
  for (const auto &[name, value] : sizes) {
    if (!isWord(name))
      fail(Fault::Usage, "the name '{}' is not 1 to {} ASCII characters", name, kMaxWordBytes);
    message.putText(name);
    message.put(value);
  }
}

plan::SizeValues getSizes(Reader &message) {
  const auto count = message.get<uint32_t>();
  message.require(count <= kMaxSizes);
  plan::SizeValues sizes;
  for (uint32_t i = 0; i < count; ++i) {
    const std::string name = message.getText();
    message.require(isWord(name) && sizes.emplace(name, message.get<int64_t>()).second);
  }
  return sizes;
}

/// Something that each side has, in an order that both agree on.
template <typename T>
struct Both {
  Both(plan::Party party, const T &own, const T &peer)
      : alice(party == plan::Party::Alice ? own : peer),
        bob(party == plan::Party::Alice ? peer : own) {}
  const T &alice;
  const T &bob;
};

/// Sends a message and receives the peer's of the same type.
SecretVector<std::byte> swapMessages(Link &link, MessageType type, const Writer &own,
                                     const std::function<void()> &afterSending = {}) {
  link.send(type, own.bytes());
  if (afterSending)
    afterSending();
  return link.receive(type, transport::kMaxMessageBytes);
}

std::string describeSize(const plan::SizeValues &sizes, const std::string &name) {
  const auto found = sizes.find(name);
  return found == sizes.end() ? "no " + name : fmt::format("{}={}", name, found->second);
}

enum class Missing { IsAllowed, Differs };

/// Returns the sizes of both sides together.
plan::SizeValues uniteSizes(Link &link, const Both<plan::SizeValues> &sizes, Missing missing) {
  plan::SizeValues all = sizes.alice;
  all.insert(sizes.bob.begin(), sizes.bob.end());
  std::string text;
  size_t count = 0;
  for (const auto &[name, value] : all) {
    const bool inBoth = sizes.alice.contains(name) && sizes.bob.contains(name);
    const bool differs = inBoth ? sizes.bob.at(name) != value : missing == Missing::Differs;
    if (differs && ++count <= kDifferencesShown)
      text += fmt::format("{}Alice has {} and Bob has {}", text.empty() ? "" : "; ",
                          describeSize(sizes.alice, name), describeSize(sizes.bob, name));
  }
  if (count > kDifferencesShown)
    text += fmt::format("; and {} more", count - kDifferencesShown);
  if (count > 0)
    disagree(link, "the sizes differ: " + text);
  return all;
}

std::string describeDigests(const Both<std::string> &digests) {
  return fmt::format("Alice's has the digest {} and Bob's {}",
                     digests.alice.substr(0, kDigitsShown), digests.bob.substr(0, kDigitsShown));
}

/// Only a receiver on the same machine can check it, and another learns nothing from it.
SessionId hostTag(const SessionId &random) {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  return boot.empty()
             ? SessionId()
             : deriveId("wavegate host", {as_bytes(std::span(random)), as_bytes(std::span(boot))});
}

Writer writeGreeting(const Greeting &greeting) {
  SessionId random;
  crypto::fillRandom(as_writable_bytes(std::span(random)));
  crypto::makePublic(random);
  Writer message;
  message.put(kProtocolVersion);
  message.putText(greeting.version);
  message.put<uint8_t>(greeting.party == plan::Party::Bob);
  message.put(random);
  message.putText(greeting.sourceDigest);
  putSizes(message, greeting.sizes);
  message.put(greeting.records);
  message.put(greeting.acceptedRecords);
  message.putText(greeting.protocol);
  const device::Machine &machine = greeting.machine;
  message.put(std::array<uint8_t, 7>{greeting.garbler == plan::Party::Bob, greeting.hasShallowPlan,
                                     machine.hasVaes, machine.usesGpu, machine.mayUseGpu,
                                     greeting.hasSequence, machine.hasFastCache});
  message.put(machine.cores);
  message.put(machine.threads);
  message.put(machine.spareMebibytes);
  message.put(std::bit_cast<LinkSpeedBits>(greeting.link.value_or(plan::LinkSpeed{})));
  message.put(greeting.tests);
  message.put(hostTag(random));
  return message;
}

std::string commonProtocol(Link &link, const Both<std::string> &names) {
  if (names.alice != names.bob && names.alice != "auto" && names.bob != "auto")
    disagree(link,
             fmt::format("the protocols differ: Alice has {} and Bob has {}; both need the same{}",
                         option("protocol", names.alice), option("protocol", names.bob),
                         names.alice == "garbled" || names.bob == "garbled"
                             ? fmt::format(", and {} by itself means garbled", option("garbler"))
                             : ""));
  return names.alice == "auto" ? names.bob : names.alice;
}

void compareSecurity(Link &link, const Both<uint32_t> &tests) {
  if ((tests.alice == 0) != (tests.bob == 0))
    disagree(link, fmt::format("the security differs: only {} has {}; both must give it",
                               tests.bob == 0 ? "Alice" : "Bob", option("security", "active")));
  if (tests.alice != tests.bob)
    disagree(link, fmt::format("the tests differ: Alice has {} and Bob has {}; both need the same",
                               option("tests", std::to_string(tests.alice)),
                               option("tests", std::to_string(tests.bob))));
}

std::optional<plan::LinkSpeed> slowerOf(std::optional<plan::LinkSpeed> one,
                                        std::optional<plan::LinkSpeed> other) {
  if (!one || !other)
    return one ? one : other;
  return plan::LinkSpeed{std::min(one->bitsPerSecond.alice, other->bitsPerSecond.alice),
                         std::min(one->bitsPerSecond.bob, other->bitsPerSecond.bob),
                         std::max(one->roundTripSeconds, other->roundTripSeconds)};
}

void comparePlans(Link &link, const Meeting &meeting, const Both<std::string> &digests) {
  if (digests.alice == digests.bob)
    return;
  const Both versions(meeting.party, meeting.version, meeting.peerVersion);
  const std::string remedy =
      versions.alice == versions.bob
          ? "both need the same program and the same options"
          : fmt::format("Alice has Wavegate {} and Bob has {}, which may compile a program "
                        "differently: let one side run 'wavegate compile' and share the plan",
                        versions.alice, versions.bob);
  disagree(link, fmt::format("the plans differ: {}; {}", describeDigests(digests), remedy));
}

} // namespace

Greeting readGreeting(const SecretVector<std::byte> &bytes) {
  Reader message(bytes, "greeting");
  Greeting greeting;
  // Every version of the protocol starts with these two fields.
  greeting.protocolVersion = message.get<uint32_t>();
  greeting.version = message.getText();
  message.require(isWord(greeting.version));
  if (greeting.protocolVersion != kProtocolVersion)
    return greeting;
  const auto party = message.get<uint8_t>();
  greeting.party = party == 0 ? plan::Party::Alice : plan::Party::Bob;
  const auto random = message.get<SessionId>(); // It counts through the hash of the whole message.
  greeting.sourceDigest = message.getText();
  message.require(party <= 1 && (greeting.sourceDigest.empty() || isDigest(greeting.sourceDigest)));
  greeting.sizes = getSizes(message);
  greeting.records = message.get<uint32_t>();
  greeting.acceptedRecords = message.get<uint32_t>();
  greeting.protocol = message.getText();
  const auto flags = message.get<std::array<uint8_t, 7>>();
  greeting.garbler = flags[0] == 0 ? plan::Party::Alice : plan::Party::Bob;
  greeting.hasShallowPlan = flags[1] != 0;
  greeting.machine = {message.get<uint32_t>(), message.get<uint32_t>(), flags[2] != 0,
                      flags[3] != 0,           flags[4] != 0,           flags[6] != 0,
                      message.get<uint32_t>()};
  greeting.hasSequence = flags[5] != 0;
  if (const auto link = message.get<LinkSpeedBits>(); link != LinkSpeedBits())
    greeting.link = std::bit_cast<plan::LinkSpeed>(link);
  greeting.tests = message.get<uint32_t>();
  const auto tag = message.get<SessionId>();
  greeting.isFromHere = tag != SessionId() && tag == hostTag(random);
  message.require(isWord(greeting.protocol) && std::ranges::max(flags) <= 1 &&
                  greeting.machine.cores != 0 && greeting.machine.threads != 0 &&
                  (!greeting.link || greeting.link->isPlausible()));
  message.expectEnd();
  return greeting;
}

PlanClaim readPlanClaim(const SecretVector<std::byte> &bytes) {
  Reader message(bytes, "digest of its plan");
  PlanClaim claim{message.getText()};
  message.require(isDigest(claim.digest));
  claim.sizes = getSizes(message);
  message.expectEnd();
  return claim;
}

void requireConsent(Link &link, plan::Party guest, uint64_t records, uint32_t accepted) {
  if (records > accepted)
    disagree(link,
             fmt::format("{0} brings {1} records, and {2} accepts {3}; each result tells more "
                         "of {2}'s input, so {2} must agree with {4}",
                         plan::nameOf(guest), records, plan::nameOf(otherParty(guest)), accepted,
                         option("peer_records", std::to_string(records))));
}

Meeting greet(Link &link, const Greeting &greeting) try {
  const Writer sent = writeGreeting(greeting);
  const SecretVector<std::byte> received = swapMessages(link, kGreeting, sent);
  const Greeting peer = readGreeting(received);
  if (peer.protocolVersion != kProtocolVersion)
    disagree(link,
             fmt::format("the protocols differ: this side has Wavegate {} (protocol {}) and "
                         "the peer has Wavegate {} (protocol {})",
                         greeting.version, kProtocolVersion, peer.version, peer.protocolVersion));

  const plan::Party party = greeting.party;
  if (peer.party == party)
    disagree(link, fmt::format("both sides are {}; one must be {}", plan::nameOf(party),
                               plan::nameOf(plan::otherParty(party))));
  if ((greeting.protocol == kIntersection) != (peer.protocol == kIntersection))
    disagree(link, fmt::format(
                       "the commands differ: only {} intersects sets, and the other runs a program",
                       plan::nameOf(peer.protocol == kIntersection ? peer.party : party)));
  compareSecurity(link, {party, greeting.tests, peer.tests});
  if (!greeting.sourceDigest.empty() && !peer.sourceDigest.empty() &&
      greeting.sourceDigest != peer.sourceDigest)
    disagree(link, "the programs differ: " +
                       describeDigests({party, greeting.sourceDigest, peer.sourceDigest}));
  if ((greeting.records == 0) != (peer.records == 0))
    disagree(link,
             fmt::format("the runs differ: only {} has {}, with {} record(s); both must give it",
                         plan::nameOf(peer.records == 0 ? party : peer.party), option("each"),
                         greeting.records + peer.records));
  if (peer.garbler != greeting.garbler)
    disagree(link,
             fmt::format("the garblers differ; both sides need the same {}", option("garbler")));
  requireConsent(link, peer.party, peer.records, greeting.acceptedRecords);
  requireConsent(link, party, greeting.records, peer.acceptedRecords);

  const std::span<const std::byte> own = sent.bytes();
  const std::span<const std::byte> other = received;
  const Both messages(party, own, other);
  const Both machines(party, greeting.machine, peer.machine);
  const Both sequences(party, greeting.hasSequence, peer.hasSequence);
  const Both accepted(party, greeting.acceptedRecords, peer.acceptedRecords);
  return {party,
          greeting.version,
          peer.version,
          uniteSizes(link, {party, greeting.sizes, peer.sizes}, Missing::IsAllowed),
          deriveId("wavegate meeting", {messages.alice, messages.bob}),
          peer.records,
          {sequences.alice, sequences.bob},
          commonProtocol(link, {party, greeting.protocol, peer.protocol}),
          greeting.hasShallowPlan && peer.hasShallowPlan,
          {machines.alice, machines.bob},
          peer.isFromHere,
          slowerOf(greeting.link, peer.link),
          {accepted.alice, accepted.bob}};
} catch (...) {
  link.giveUp(transport::reasonFor(std::current_exception()));
  throw;
}

Agreement agree(Link &link, const Meeting &meeting, const std::string &planDigest,
                const plan::SizeValues &sizes, const std::function<void()> &afterSending) try {
  Writer sent;
  sent.putText(planDigest);
  putSizes(sent, sizes);
  const auto [peerDigest, peerSizes] = readPlanClaim(swapMessages(link, kPlan, sent, afterSending));

  // Sizes shape a plan, so a different value explains more than a different digest does.
  uniteSizes(link, {meeting.party, sizes, peerSizes}, Missing::IsAllowed);
  comparePlans(link, meeting, {meeting.party, planDigest, peerDigest});
  uniteSizes(link, {meeting.party, sizes, peerSizes}, Missing::Differs);
  return {meeting.party,
          deriveId("wavegate session", {as_bytes(std::span(meeting.id)), sent.bytes()})};
} catch (...) {
  link.giveUp(transport::reasonFor(std::current_exception()));
  throw;
}

} // namespace wavegate::protocol
