// A peer that has the right key, and sends the input as it is on a real control connection.
#include "runtime/dual/examiner.h"
#include "runtime/garble/start.h"
#include "runtime/mix/player.h"
#include "runtime/protocol/record_lists.h"
#include "runtime/session/negotiation.h"
#include "runtime/share/player.h"
#include "runtime/transport/arrival.h"
#include "runtime/transport/duplex.h"
#include "runtime/transport/wire.h"
#include "test/fuzz/targets.h"
#include "test/unit/mix/random_mix.h"
#include "test/unit/plan/grid_plans.h"
#include "test/unit/protocol/one_party.h"

#include <sodium/crypto_scalarmult_ristretto255.h>

#include <deque>

namespace wavegate::fuzz {
namespace {

using transport::Writer;

constexpr size_t kFrameHeaderBytes = 5;
constexpr uint8_t kWithTransfers = 254;
const plan::SizeValues kPeerSizes = {{"N", 7}};

constexpr uint32_t kRecords = 2;

plan::Party partyOf(uint8_t choice) {
  return choice % 2 == 0 ? plan::Party::Alice : plan::Party::Bob;
}
bool isBatch(uint8_t choice) { return choice < kWithTransfers && choice / 4 % 2 != 0; }
bool isDivided(uint8_t choice) { return choice < kWithTransfers && choice / 8 % 2 != 0; }

/// It cuts no job, since no transcript could open the connections for that.
const garble::Division kWholeJobs{.turnGates = {1, 0}};

/// It has no tables: their stream has no structure, and so no reader.
plan::Plan xorPlan(bool hasTransfers) {
  plan::Circuit circuit{.inputCount = 2};
  const plan::Literal sum =
      circuit.addGate(plan::GateKind::Xor, plan::Circuit::input(0), plan::Circuit::input(1));
  circuit.outputs = {sum, ~sum};
  plan::Plan plan = test::singleSlotPlan(circuit);
  if (!hasTransfers) {
    plan.inputs[1].party = plan::Party::Alice;
    plan.stores = plan::interfaceStores(plan.inputs, plan.outputs);
  }
  return plan;
}

/// Fills up the last message and adds one that nobody expects, so that the party never waits.
std::string withEnding(std::string_view bytes) {
  std::string whole(bytes);
  for (size_t at = 0; at < whole.size();) {
    whole.resize(std::max(whole.size(), at + kFrameHeaderBytes));
    uint32_t length = 0;
    std::memcpy(&length, &whole[at + 1], sizeof length);
    if (length > transport::kMaxMessageBytes)
      return whole;
    at += kFrameHeaderBytes + length;
    whole.resize(std::max(whole.size(), at));
  }
  return whole.append(1, '\xff').append(4, '\0');
}

void playPeer(const test::Loopback &loopback, uint32_t timeout, const std::string &bytes) try {
  static const transport::TlsContext context(loopback.connecting.identity,
                                             loopback.connecting.peer);
  const transport::Alarm alarm;
  const auto connection =
      transport::Connector(loopback.listener.endpoint(), context, alarm)
          .openControl({.timeoutMilliseconds = timeout}, loopback.connecting.timeout)
          .connection;
  connection->write(as_bytes(std::span(bytes)));
  for (std::array<std::byte, 4096> ignored;;) {
    connection->flush();
    if (connection->read(ignored) == 0)
      alarm.wait(connection->event(), transport::Clock::now() + loopback.connecting.timeout);
  }
} catch (const transport::Broken &) {
  return; // The party has closed the connection.
}

uint8_t takeChoice(std::string_view &bytes) {
  const uint8_t choice = bytes.empty() ? 0 : bytes.front();
  bytes.remove_prefix(!bytes.empty());
  return choice;
}

/// The first byte picks the party's role, the peer's timeout, the kind of run, and whether Bob has
/// an input: the base transfers take far longer than all the rest.
void readOverLink(std::string_view bytes) {
  const uint8_t choice = takeChoice(bytes);
  static const test::Loopback loopback;
  const plan::Plan plan = xorPlan(choice >= kWithTransfers);
  [[maybe_unused]] const std::future<void> peer = std::async(std::launch::async, [&] {
    playPeer(loopback, choice / 2U % 2 * UINT32_MAX, withEnding(bytes));
  });
  transport::Link link = transport::Link::accept(loopback.listener, loopback.listening);
  const plan::Party party = partyOf(choice);
  const protocol::Meeting meeting =
      protocol::greet(link, {party, "1", "5a", kPeerSizes, protocol::kProtocolVersion,
                             isBatch(choice) ? kRecords : 0, UINT32_MAX});
  if (isBatch(choice)) {
    const uint32_t pairs = protocol::countPairs(kRecords, meeting.peerRecords, Fault::Peer);
    std::ignore = exchangeRecordLists(
        link, meeting, {.sizes = {kRecords, {1, 2}}, .done = std::vector<uint8_t>(pairs)});
  }
  const protocol::Agreement agreement = protocol::agree(link, meeting, "ab", kPeerSizes);
  const size_t bits = schedule::Schedule(plan, {}).inputAddresses(party).size();
  test::OneParty own{{}, SecretBits(bits, 1), isBatch(choice) ? kRecords : 1};
  if (isDivided(choice))
    own.makeProtocol = [](const plan::Plan &given, const garble::Options &) {
      return test::dividing(kWholeJobs)(given);
    };
  try {
    own.play(link, agreement, plan);
    require(party == plan::Party::Bob, "Alice takes no guessed label");
  } catch (const Error &error) {
    // This is as far as fixed bytes can get with Alice.
    if (const std::string_view cause = error.what();
        cause.find(choice >= kWithTransfers ? "failed the check" : "not genuine") ==
        std::string_view::npos)
      throw;
  }
}

/// A probe may ask for streams that no transcript opens, or for more than an inbox holds.
bool stallsAProbe(uint8_t type, std::string_view message) {
  std::array<uint32_t, 2> burst{};
  if (type != protocol::kProbe || message.size() != sizeof burst)
    return false;
  std::memcpy(burst.data(), message.data(), sizeof burst);
  const auto [bytes, connections] = burst;
  return bytes > 0 && bytes <= 1U << 29 && connections <= transport::kMaxStreamConnections &&
         (connections > 0 || bytes > 1U << 18);
}

/// Runs `party` against a peer that is a whole link, and so can open data connections. That peer
/// sends the messages of `frames`, and then one that nobody expects.
void withLinkedPeer(std::string_view frames, size_t duplexCount,
                    const std::function<void(transport::Link &)> &party) {
  static const test::Loopback loopback;
  test::Links links = loopback.link();
  while (frames.size() >= kFrameHeaderBytes) {
    const uint8_t type = frames.front();
    uint32_t length = 0;
    std::memcpy(&length, &frames[1], sizeof length);
    const std::string_view message =
        frames.substr(kFrameHeaderBytes, std::min<size_t>(length, transport::kMaxMessageBytes));
    frames.remove_prefix(kFrameHeaderBytes + message.size());
    if (type >= transport::kFirstMessageType && !stallsAProbe(type, message))
      links.connecting.send(type, as_bytes(std::span(message)));
  }
  links.connecting.send(UINT8_MAX, {});
  std::deque<transport::Duplex> duplexes;
  while (duplexes.size() < duplexCount)
    duplexes.emplace_back(links.connecting);
  protocol::givingUpOnFailure(links.connecting, [&] { party(links.listening); });
}

/// From the greeting to the method, through the probe. Bob decides.
void readChoice(std::string_view bytes) {
  const plan::Party party = partyOf(takeChoice(bytes));
  // The choice for it depends on the link, and one of its two stages can be on shares alone.
  static const auto source = std::make_shared<session::PlanSource>(
      std::make_shared<plan::Plan>(test::aheadPlan(test::wavefront(300, 300))),
      session::SourceOptions());
  withLinkedPeer(bytes, 0, [&](transport::Link &link) {
    const protocol::Meeting meeting = protocol::greet(link, {party, "1", "5a", kPeerSizes});
    const auto chooser = std::make_shared<session::Chooser>(
        std::make_shared<session::JobList>(source, session::JobList::Terms{.tables = {{1}, {1}}},
                                           session::Means()),
        session::Means(), session::Chooser::Terms{meeting.protocol, true, meeting.machines});
    const session::Negotiator negotiator{link,
                                         chooser,
                                         party == plan::Party::Bob,
                                         {plan::Party::Bob, 1},
                                         [&](const auto &afterSending) {
                                           return protocol::agree(link, meeting, "ab", kPeerSizes,
                                                                  afterSending);
                                         }};
    const session::Method method = negotiator.negotiate(meeting.link).method;
    require(chooser->forecast(method, {plan::kLoopback, meeting.machines}) >= 0,
            "a method has a forecast");
  });
}

/// A run on shares. It has no AND: any bytes of the right length are a peer's masked operands.
void readShares(std::string_view bytes) {
  const uint8_t choice = takeChoice(bytes);
  const plan::Plan plan = xorPlan(true);
  // One for the supply, and one for the strand.
  withLinkedPeer(bytes, 2, [&](transport::Link &link) {
    test::OneParty party{{}, SecretBits(1, 1), isBatch(choice) ? kRecords : 1, 1};
    party.makeProtocol = [](const plan::Plan &own, const garble::Options &) {
      return test::sharing()(own);
    };
    party.play(link, {partyOf(choice)}, plan);
    require(party.output.size() == 1 && party.output[0] <= 1, "an output is made of bits");
  });
}

/// The test of active security.
void readTest(std::string_view bytes) {
  const plan::Party party = partyOf(takeChoice(bytes));
  withLinkedPeer(bytes, 0, [&](transport::Link &link) {
    dual::Examiner examiner(link, {party});
    examiner.hear({garble::Labels(2), garble::Labels(2)}, {garble::Labels(1), garble::Labels(1)},
                  crypto::Delta());
    try {
      examiner.withhold({0}, 1, [](const SecretBits &) {});
      require(false, "no fixed bytes pass a test");
    } catch (const Error &error) {
      if (std::string_view(error.what()).find("the peer cheated") == std::string_view::npos)
        throw;
    }
  });
}

/// A link takes a thousand times as long as a reader, so these two also get bytes directly.
void readMessage(std::string_view bytes) {
  const std::span message = as_bytes(std::span(bytes.substr(!bytes.empty())));
  const plan::SizeValues sizes =
      bytes.starts_with('\0') ? protocol::readGreeting({message.begin(), message.end()}).sizes
                              : protocol::readPlanClaim({message.begin(), message.end()}).sizes;
  for (const auto &[name, value] : sizes)
    require(std::ranges::all_of(name, [](char c) { return c >= ' ' && c <= '~'; }),
            "a name is safe to print");
}

class Transcript {
public:
  explicit Transcript(uint8_t choice) : bytes(1, static_cast<char>(choice)) {}

  void add(uint8_t type, const Writer &message) {
    Writer frame;
    frame.put(type);
    frame.putText({reinterpret_cast<const char *>(message.bytes().data()), message.bytes().size()});
    bytes.append(reinterpret_cast<const char *>(frame.bytes().data()), frame.bytes().size());
  }

  template <typename T>
  void addPlain(uint8_t type, const T &value, size_t count = 1) {
    Writer message;
    for (size_t i = 0; i < count; ++i)
      message.put(value);
    add(type, message);
  }

  void addWithSizes(uint8_t type, Writer message, std::string_view digest) {
    message.putText(digest);
    message.put<uint32_t>(1);
    message.putText(kPeerSizes.begin()->first);
    message.put(kPeerSizes.begin()->second);
    if (type == protocol::kGreeting) {
      message.put<uint32_t>(isBatch(bytes.front()));
      message.put<uint32_t>(kRecords);
      message.putText("auto");
      message.put(std::array<uint8_t, 7>{0, 1, 1, 0, 1, 0, 1});
      message.put(std::array<uint32_t, 3>{4, 2, 8192});
      message.put(std::bit_cast<protocol::LinkSpeedBits>(link));
      message.put(uint32_t{0}); // No test of active security.
      message.put(protocol::SessionId{});
    }
    add(type, message);
    alone.push_back(static_cast<char>(alone.size()) +
                    bytes.substr(bytes.size() - message.bytes().size()));
  }

  void addGreeting() {
    Writer greeting;
    greeting.put(protocol::kProtocolVersion);
    greeting.putText("1");
    greeting.put<uint8_t>(partyOf(bytes.front()) == plan::Party::Alice);
    greeting.put(protocol::SessionId{});
    addWithSizes(protocol::kGreeting, greeting, "5a");
  }

  std::string bytes;
  plan::LinkSpeed link = plan::kLoopback; ///< Zeros, if the peer's user gave none.
  Cases alone;                            ///< The greeting and the plan, for their readers.
};

std::array<uint8_t, 32> somePoint() {
  const std::array<uint8_t, 32> scalar{5};
  std::array<uint8_t, 32> point{};
  require(crypto_scalarmult_ristretto255_base(point.data(), scalar.data()) == 0, "5G is a point");
  return point;
}

Transcript transcriptFor(uint8_t choice) {
  using namespace protocol;
  const bool partyIsBob = choice % 2 != 0;
  const uint64_t bobsBits = choice >= kWithTransfers;
  Transcript peer(choice);
  peer.addGreeting();
  peer.add(0, {}); // A heartbeat.
  const uint32_t jobs = isBatch(choice) ? kRecords : 1;
  if (isBatch(choice)) {
    peer.addPlain(kRecordList, RecordListHead{.sizeCount = 1});
    peer.addPlain(kRecordList, int64_t{3});
    peer.addPlain(kRecordList, uint8_t{0});
  }
  peer.addWithSizes(kPlan, {}, "ab");
  if (isDivided(choice))
    peer.addPlain(kDividedStart, mix::DividedStart{.division = mix::hashOf(kWholeJobs)});
  const plan::Plan plan = xorPlan(bobsBits != 0);
  const plan::Cost cost = garble::GarbledJob(plan, {}).cost();
  peer.addPlain(
      kStart, garble::Start{.streams = {.cores = 2},
                            .jobs = jobs,
                            .bytesSent = {jobs * cost.bytesSent.alice, jobs * cost.bytesSent.bob}});
  if (isBatch(choice) && partyIsBob && !isDivided(choice))
    peer.addPlain(kJobGroup, jobs);
  const std::array<uint8_t, 32> point = somePoint();
  if (partyIsBob) {
    for (uint64_t message = 0; message < 16 * bobsBits; ++message)
      peer.addPlain(kTransfer, point, 16);
    if (bobsBits != 0)
      peer.addPlain(kTransfer, Block{});
    peer.addPlain(kInputLabels, Block{});
    peer.addPlain(kDecoding, uint8_t{1});
  } else {
    if (bobsBits != 0) {
      peer.addPlain(kTransfer, point);
      peer.addPlain(kTransfer, Block{}, 256);
      peer.addPlain(kTransfer, Block{}, 128);
    }
    peer.addPlain(kOutputLabels, Block{}, jobs);
  }
  peer.addPlain(kTimeSheet, garble::TimeSheet{});
  return peer;
}

Cases messageSeeds() { return transcriptFor(0).alone; }

Cases linkSeeds() {
  Cases seeds;
  for (const int choice : {2, 3, 6, 7, 10, 15, +kWithTransfers, kWithTransfers + 1})
    seeds.push_back(transcriptFor(choice).bytes);
  return seeds;
}

Cases choiceSeeds() {
  using namespace protocol;
  const auto greeted = [](uint8_t choice, plan::LinkSpeed link) {
    Transcript peer(choice);
    peer.link = link;
    peer.addGreeting();
    peer.addWithSizes(kPlan, {}, "ab");
    return peer;
  };
  const auto divided = [](uint8_t row, std::array<uint64_t, 2> turnGates, uint32_t sharedStages) {
    Writer message;
    message.put(row);
    message.put(plan::Goal::Size);
    message.put(turnGates);
    message.put<uint64_t>(100); // A job with fewer gates is not cut.
    message.put(sharedStages);
    for (uint32_t stage = 0; stage < sharedStages; ++stage)
      message.put(stage);
    return message;
  };
  Transcript turns = greeted(0, plan::kLoopback);
  turns.add(kChoice, divided(3, {5000, 9000}, 0));
  Transcript shallowShared = greeted(0, plan::kLoopback);
  shallowShared.addPlain(kChoice, std::array<uint8_t, 2>{1, 1});
  Transcript probedMix = greeted(0, {0, 0});
  probedMix.add(kChoice, {});
  for (const ProbeRound round : {ProbeRound(), ProbeRound{.bytesToProber = 1000}}) {
    probedMix.addPlain(kProbe, round);
    probedMix.addPlain(kProbe, ProbeArrival());
  }
  probedMix.addPlain(kProbe, kEndOfProbe);
  probedMix.addPlain(kProbe, std::bit_cast<LinkSpeedBits>(plan::LinkSpeed{1e8, 0.05}));
  probedMix.add(kChoice, divided(2, {5000, 0}, 1));
  return {turns.bytes, shallowShared.bytes, probedMix.bytes, greeted(1, {1e7, 0.05}).bytes};
}

Cases sharesSeeds() {
  Cases seeds;
  for (const uint8_t choice : {0, 1, 4, 5}) {
    const uint32_t jobs = isBatch(choice) ? kRecords : 1;
    Transcript peer(choice);
    peer.addPlain(protocol::kShareStart, share::Start{.threads = 2, .jobs = jobs});
    for (uint32_t group = 0; group < jobs; ++group)
      peer.addPlain(protocol::kOutputShares, uint8_t{1});
    peer.addPlain(protocol::kTimeSheet, uint64_t{5}, 2);
    seeds.push_back(peer.bytes);
  }
  return seeds;
}

Cases testSeeds() {
  Cases seeds;
  for (const uint8_t choice : {0, 1}) {
    Transcript peer(choice);
    peer.addPlain(protocol::kTestPoint, somePoint());
    peer.addPlain(protocol::kConfirmation, protocol::SessionId{});
    seeds.push_back(peer.bytes);
  }
  return seeds;
}

} // namespace

const Target kActiveTest{"active", readTest, testSeeds};
const Target kChoices{"choice", readChoice, choiceSeeds};
const Target kShares{"shares", readShares, sharesSeeds};
const Target kMessages{"messages", readMessage, messageSeeds};
const Target kLink{"link", readOverLink, linkSeeds};

} // namespace wavegate::fuzz
