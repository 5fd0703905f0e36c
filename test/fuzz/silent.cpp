// The messages that a receiver of silent OT reads, through two iterations.
#include "runtime/support/error.h"
#include "test/fuzz/targets.h"
#include "test/unit/ot/dealt_party.h"

#include <algorithm>
#include <cstring>

namespace wavegate::fuzz {
namespace {

/// Keeps what is sent, and gives it to the next that receives.
struct Tape final : ot::Channel {
  void send(std::span<const std::byte> message) override {
    bytes.append(reinterpret_cast<const char *>(message.data()), message.size());
  }
  void receive(std::span<std::byte> message) override {
    if (bytes.size() < message.size())
      fail(Fault::Peer, "the message is too short");
    std::memcpy(message.data(), bytes.data(), message.size());
    bytes.erase(0, message.size());
  }

  std::string bytes;
};

/// The factors of some products, and then bit 0 of some COTs: for the receiver, its choices.
std::vector<uint64_t> choicesFrom(Tape &tape, bool isSender) {
  static const auto kFastest = device::cpu::usableInstructionSets().back();
  ot::Extension party =
      test::dealtParty(tape, isSender, kFastest, {test::kShallowSet, test::kDeepSet});
  std::vector<ot::Products> products(25);
  std::vector<Block> cots(640);
  party.make(products, {});
  party.make({}, cots);
  std::vector<uint64_t> choices;
  std::ranges::transform(products, std::back_inserter(choices), &ot::Products::factors);
  std::ranges::transform(cots, std::back_inserter(choices), &Block::colour);
  return choices;
}

Cases silentSeeds() {
  Tape tape;
  choicesFrom(tape, true);
  return {tape.bytes};
}

void readSilent(std::string_view bytes) {
  const auto choicesWith = [](std::string_view messages) {
    Tape tape;
    tape.bytes = messages;
    return choicesFrom(tape, false);
  };
  static const std::vector<uint64_t> kHonest = choicesWith(silentSeeds()[0]);
  require(choicesWith(bytes) == kHonest, "no message changes the receiver's choices");
}

} // namespace

const Target kSilent{"silent", readSilent, silentSeeds};

} // namespace wavegate::fuzz
