#include "runtime/clear/simulate.h"

#include "runtime/clear/scalar_mover.h"
#include "runtime/clear/step_runner.h"

#include <stdexcept>
#include <utility>

namespace wavegate::clear {
namespace {

using plan::Party;
using schedule::Schedule;

/// Some milliseconds, counted in nodes.
constexpr uint64_t kWorkBetweenReports = 1 << 21;

class Machine {
public:
  explicit Machine(const Schedule &schedule)
      : layout_(schedule.layout()), memory_(layout_.memoryLabels) {}

  void enter(Party party, const PackedBits &known) {
    putScalars([&](const auto &visit) { forEachEntry(layout_, party, visit); }, known, memory_);
  }
  void takeDerived(Party party, PackedBits &known) {
    takeScalars([&](const auto &visit) { forEachDerived(layout_, party, visit); }, memory_, known);
  }
  void takeOutput(Party party, PackedBits &output) {
    takeScalars([&](const auto &visit) { forEachOutput(layout_, party, visit); }, memory_, output);
  }

  void run(unsigned threads, const std::function<void(uint64_t)> &progress) {
    StepRunner runner(layout_, memory_, threads);
    uint64_t andGates = 0;
    uint64_t work = 0;
    const auto runTaken = [&] {
      work += runner.run();
      if (progress && work >= kWorkBetweenReports) {
        work = 0;
        progress(andGates);
      }
    };
    for (schedule::RunWalker runs(layout_); runs.next();) {
      if (runs.startsStep())
        runTaken();
      for (schedule::Run rest = runs.run(); rest.lanes > 0;) {
        const int64_t lanes = runner.add(rest);
        andGates += lanes * uint64_t{rest.slots->andGates};
        rest.dropLanes(lanes);
        if (runner.isFull())
          runTaken();
      }
    }
    runner.run();
    if (progress)
      progress(andGates);
  }

private:
  const schedule::Layout &layout_;
  BitMemory memory_;
};

} // namespace

void appendDerived(const Schedule &schedule, Party party, PackedBits &known, unsigned threads) {
  if (known.size() != schedule.inputBitCount(party))
    throw std::invalid_argument("an input does not have the length that its plan expects");
  if (const Schedule *own = schedule.ownWork(party)) {
    Machine machine(*own);
    machine.enter(party, known);
    machine.run(threads, {});
    known.resize(known.size() + schedule.derivedBitCount(party));
    machine.takeDerived(party, known);
  }
}

void appendEntries(const Schedule &schedule, Party party, const PackedBits &known,
                   SecretBits &entries) {
  size_t next = entries.size();
  entries.resize(next + schedule.entryBitCount(party));
  for (const auto &[first, count] : schedule.entryRanges(party)) {
    known.read(first, std::span(entries).subspan(next, count));
    next += count;
  }
}

SecretBits entryBits(const Schedule &schedule, Party party, const SecretBits &input) {
  PackedBits known(input);
  appendDerived(schedule, party, known, 1);
  SecretBits entries;
  appendEntries(schedule, party, known, entries);
  return entries;
}

plan::ByParty<PackedBits> simulatePacked(const Schedule &schedule, plan::ByParty<PackedBits> inputs,
                                         const std::function<void(uint64_t)> &progress,
                                         unsigned threads) {
  for (const Party party : plan::kParties)
    appendDerived(schedule, party, inputs[party], threads);
  Machine machine(schedule);
  for (const Party party : plan::kParties)
    machine.enter(party, std::exchange(inputs[party], {}));
  machine.run(threads, progress);
  plan::ByParty<PackedBits> outputs;
  for (const Party party : plan::kParties) {
    outputs[party].resize(schedule.outputBitCount(party));
    machine.takeOutput(party, outputs[party]);
  }
  return outputs;
}

Outputs simulate(const Schedule &schedule, const SecretBits &alice, const SecretBits &bob,
                 const std::function<void(uint64_t)> &progress) {
  const auto outputs = simulatePacked(schedule, {PackedBits(alice), PackedBits(bob)}, progress);
  return {outputs.alice.unpacked(), outputs.bob.unpacked()};
}

} // namespace wavegate::clear
