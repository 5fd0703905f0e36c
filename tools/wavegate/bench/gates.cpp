#include "tools/wavegate/bench/measure.h"

#include "runtime/clear/simulate.h"
#include "runtime/crypto/delta.h"
#include "runtime/crypto/random.h"
#include "runtime/support/error.h"
#include "runtime/support/stopwatch.h"

#include <algorithm>

namespace wavegate::bench {
namespace {

using plan::Party;

constexpr unsigned kRepeats = 3;
/// Of one chunk on a GPU: 32 GiB, or less on a small card.
constexpr uint64_t kMostHeldRows = uint64_t{1} << 31;

/// Both parties' engines for one garbling.
class EnginePair {
public:
  EnginePair(const garble::GarbledJob &job, const garble::EngineFactory &makeEngine)
      : job_(job), garbler_(makeEngine(job.workload(), {salt_, &delta_, labelKey_.data()})),
        evaluator_(makeEngine(job.workload(), {salt_, nullptr})),
        chunkRows_(garbler_->buffer(0).size()) {
    const uint64_t allRows = job.tableBytes() / garble::kRowBytes;
    for (uint64_t rows = std::min(kMostHeldRows, allRows);
         !held_ && rows >= std::max<uint64_t>(chunkRows_, 1); rows /= 2) {
      held_ = garbler_->holdTables(rows);
      chunkRows_ = held_ ? rows : chunkRows_;
    }
  }

  void enter(Party party, const SecretBits &bits) {
    const std::vector<uint32_t> addresses = job_.schedule().entryAddresses(party);
    SecretVector<Block> labels = crypto::randomLabels(bits.size());
    for (size_t i = 0; i < bits.size(); ++i)
      labels[i] = labels[i].withColour(party == job_.scheme().garbler ? bits[i] : 0);
    garbler_->writeLabels(addresses, labels);
    for (size_t i = 0; i < bits.size(); ++i)
      labels[i] = delta_.encode(labels[i], bits[i]);
    evaluator_->writeLabels(addresses, labels);
  }

  GateTimes run() {
    GateTimes times;
    const auto garblers = job_.chunks(chunkRows_, garble::Role::Garbler);
    const auto evaluators = job_.chunks(chunkRows_, garble::Role::Evaluator);
    for (garble::Chunk chunk; garblers->next(chunk);) {
      time(*garbler_, chunk, times.garbleSeconds);
      evaluators->next(chunk);
      if (!held_)
        std::copy_n(garbler_->buffer(0).begin(), chunk.rows, evaluator_->buffer(0).begin());
      time(*evaluator_, chunk, times.evaluateSeconds);
      times.andGates += chunk.andGates;
    }
    return times;
  }

  void check(Party party, const SecretBits &expected) {
    const std::vector<uint32_t> addresses = job_.schedule().outputAddresses(party);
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
  void time(garble::Engine &engine, const garble::Chunk &chunk, double &seconds) {
    const ScopedTimer watch(seconds);
    if (held_)
      engine.startHeld(chunk, 0, *held_, 0);
    else
      engine.start(chunk, 0);
    engine.finish(0);
  }

  const garble::GarbledJob &job_;
  crypto::Delta delta_;
  Block salt_ = crypto::randomBlock();
  SecretVector<Block> labelKey_ = crypto::randomLabels(1);
  std::unique_ptr<garble::Engine> garbler_;
  std::unique_ptr<garble::Engine> evaluator_;
  uint64_t chunkRows_;
  garble::HeldTables *held_ = nullptr;
};

double median(std::vector<GateTimes> &repeats, double GateTimes::*seconds) {
  std::ranges::sort(repeats, {}, seconds);
  return repeats[repeats.size() / 2].*seconds;
}

} // namespace

GateTimes timeGates(const garble::GarbledJob &job, const garble::EngineFactory &makeEngine) {
  const schedule::Schedule &schedule = job.schedule();
  const SecretBits alice = crypto::randomBits(schedule.inputAddresses(Party::Alice).size());
  const SecretBits bob = crypto::randomBits(schedule.inputAddresses(Party::Bob).size());
  const clear::Outputs expected = clear::simulate(schedule, alice, bob);
  const SecretBits alicesEntry = clear::entryBits(schedule, Party::Alice, alice);
  const SecretBits bobsEntry = clear::entryBits(schedule, Party::Bob, bob);
  std::vector<GateTimes> times;
  while (times.size() < kRepeats) {
    EnginePair engines(job, makeEngine);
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
