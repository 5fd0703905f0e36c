#include "tools/wavegate/bench/gates.h"

#include "runtime/clear/simulate.h"
#include "runtime/crypto/delta.h"
#include "runtime/crypto/random.h"
#include "runtime/support/error.h"

#include <algorithm>

namespace wavegate::bench {
namespace {

using plan::Party;

/// Of one batch on a GPU: 32 GiB, or less on a small card.
constexpr uint64_t kMostHeldRows = uint64_t{1} << 31;

/// Both parties' engines for one garbling.
class EnginePair {
public:
  EnginePair(const schedule::Schedule &schedule, const protocol::EngineFactory &makeEngine)
      : schedule_(schedule), garbler_(makeEngine({salt_, &delta_, labelKey_.data()})),
        evaluator_(makeEngine({salt_, nullptr})), batchRows_(garbler_->buffer(0).size()) {
    const uint64_t allRows = schedule.totals().tableBytes / sizeof(Block);
    for (uint64_t rows = std::min(kMostHeldRows, allRows);
         !held_ && rows >= std::max<uint64_t>(batchRows_, 1); rows /= 2) {
      held_ = garbler_->holdTables(rows);
      batchRows_ = held_ ? rows : batchRows_;
    }
  }

  void enter(Party party, const SecretBits &bits) {
    const std::vector<uint32_t> addresses = schedule_.entryAddresses(party);
    SecretVector<Block> labels = crypto::randomLabels(bits.size());
    for (size_t i = 0; i < bits.size(); ++i)
      labels[i] = labels[i].withColour(party == Party::Alice ? bits[i] : 0);
    garbler_->writeLabels(addresses, labels);
    for (size_t i = 0; i < bits.size(); ++i)
      labels[i] = delta_.encode(labels[i], bits[i]);
    evaluator_->writeLabels(addresses, labels);
  }

  GateTimes run() {
    GateTimes times;
    const auto alices = schedule_.batches(batchRows_, Party::Alice);
    const auto bobs = schedule_.batches(batchRows_, Party::Bob);
    for (schedule::Batch batch; alices->next(batch);) {
      time(*garbler_, batch, times.garbleSeconds);
      bobs->next(batch);
      if (!held_)
        std::copy_n(garbler_->buffer(0).begin(), batch.rows, evaluator_->buffer(0).begin());
      time(*evaluator_, batch, times.evaluateSeconds);
      times.andGates += batch.andGates;
    }
    return times;
  }

  void check(Party party, const SecretBits &expected) {
    const std::vector<uint32_t> addresses = schedule_.outputAddresses(party);
    SecretVector<Block> zero(addresses.size());
    SecretVector<Block> active(addresses.size());
    garbler_->readLabels(addresses, zero);
    evaluator_->readLabels(addresses, active);
    for (size_t i = 0; i < addresses.size(); ++i)
      if (delta_.decode(zero[i], active[i]) != expected[i])
        fail(Fault::Machine, "the {} back end got bit {} of {}'s output wrong", garbler_->device(),
             i, plan::nameOf(party));
  }

private:
  void time(engine::Engine &engine, const schedule::Batch &batch, double &seconds) {
    const protocol::Stopwatch watch(seconds);
    if (held_)
      engine.startHeld(batch, 0, *held_, 0);
    else
      engine.start(batch, 0);
    engine.finish(0);
  }

  const schedule::Schedule &schedule_;
  crypto::Delta delta_;
  Block salt_ = crypto::randomBlock();
  SecretVector<Block> labelKey_ = crypto::randomLabels(1);
  std::unique_ptr<engine::Engine> garbler_;
  std::unique_ptr<engine::Engine> evaluator_;
  uint64_t batchRows_;
  engine::HeldTables *held_ = nullptr;
};

double median(std::vector<GateTimes> &rounds, double GateTimes::*seconds) {
  std::ranges::sort(rounds, {}, seconds);
  return rounds[rounds.size() / 2].*seconds;
}

} // namespace

GateTimes timeGates(const schedule::Schedule &schedule, const protocol::EngineFactory &makeEngine,
                    unsigned rounds) {
  const SecretBits alice = crypto::randomBits(schedule.inputAddresses(Party::Alice).size());
  const SecretBits bob = crypto::randomBits(schedule.inputAddresses(Party::Bob).size());
  const clear::Outputs expected = clear::simulate(schedule, alice, bob);
  const SecretBits alicesEntry = clear::entryBits(schedule, Party::Alice, alice);
  const SecretBits bobsEntry = clear::entryBits(schedule, Party::Bob, bob);
  std::vector<GateTimes> times;
  while (times.size() < rounds) {
    EnginePair engines(schedule, makeEngine);
    engines.enter(Party::Alice, alicesEntry);
    engines.enter(Party::Bob, bobsEntry);
    times.push_back(engines.run());
    engines.check(Party::Alice, expected.alice);
    engines.check(Party::Bob, expected.bob);
  }
  return {times[0].andGates, median(times, &GateTimes::garbleSeconds),
          median(times, &GateTimes::evaluateSeconds)};
}

} // namespace wavegate::bench
