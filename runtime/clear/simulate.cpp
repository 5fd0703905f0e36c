// Runs a plan's circuits bit-sliced: a word holds one node's value in 64 lanes. No branch or
// address depends on a value.
#include "runtime/clear/simulate.h"

#include "runtime/clear/scalar_mover.h"
#include "runtime/schedule/operand_builder.h"

#include <array>
#include <stdexcept>
#include <utility>

namespace wavegate::clear {
namespace {

using plan::Party;
using schedule::Schedule;

/// A gate works on so many words at once, in a run that is long enough.
constexpr uint32_t kBlockWords = 8;
constexpr uint32_t kBlockLanes = kBlockWords * kWordBits;
/// A larger circuit takes one word at a time, so that its nodes take little memory.
constexpr uint32_t kMaxBlockNodes = 1 << 17;
/// Operands are worked out for as many lanes at once as keep their lists in cache.
constexpr size_t kMaxListed = 1 << 15;
/// Some milliseconds, counted in nodes.
constexpr uint64_t kWorkBetweenReports = 1 << 21;

void loadPublic(const schedule::Operand &operand, const BitMemory::Lanes &lanes,
                std::span<const uint32_t> bits, Word *to) {
  // Few bits change from one lane to the next, and each change flips all later lanes.
  std::array<Word, kWordBits> planes;
  Word wanted = 0;
  for (const uint32_t bit : bits)
    wanted |= Word{1} << bit;
  for (uint32_t first = 0; first < lanes.count; first += kWordBits, ++to) {
    for (const uint32_t bit : bits)
      planes[bit] = 0;
    Word before = 0;
    for (uint32_t lane = 0; lane < std::min(lanes.count - first, kWordBits); ++lane) {
      const Word value = operand.at(lanes.first + first + lane, lanes.listed) & wanted;
      for (Word changed = std::exchange(before, value) ^ value; changed != 0;
           changed &= changed - 1)
        planes[std::countr_zero(changed)] ^= ~Word{0} << lane;
    }
    for (size_t i = 0; i < bits.size(); ++i)
      to[i * lanes.wordsForABit] = planes[bits[i]];
  }
}

/// Each node has `kWords`. Returns the outputs, which it puts after the last node.
template <uint32_t kWords>
const Word *runGates(const plan::Circuit &circuit, Word *nodes) {
  const auto valueOf = [nodes](plan::Literal literal, uint32_t word) {
    return nodes[size_t{literal.node()} * kWords + word] ^ -Word{literal.inverted()};
  };
  Word *next = nodes + size_t{circuit.firstGateNode()} * kWords;
  // By way of a copy, since the compiler cannot tell that a result is none of its operands.
  const auto append = [&next](const auto &wordOf) {
    std::array<Word, kWords> result;
    for (uint32_t word = 0; word < kWords; ++word)
      result[word] = wordOf(word);
    for (const Word word : result)
      *next++ = word;
  };
  for (const plan::Gate gate : circuit.gates) {
    const Word *const left = nodes + size_t{gate.left.node()} * kWords;
    const Word *const right = nodes + size_t{gate.right.node()} * kWords;
    if (gate.kind == plan::GateKind::And)
      append([&](uint32_t word) { return valueOf(gate.left, word) & valueOf(gate.right, word); });
    else
      append([&](uint32_t word) { return left[word] ^ right[word]; });
  }
  const Word *const outputs = next;
  for (const plan::Literal output : circuit.outputs)
    append([&](uint32_t word) { return valueOf(output, word); });
  return outputs;
}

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

  void run(const std::function<void(uint64_t)> &progress) {
    schedule::OperandBuilder builder(layout_);
    uint64_t andGates = 0;
    uint64_t work = 0;
    for (schedule::RunWalker runs(layout_); runs.next();) {
      const plan::SlotClass &slots = *runs.run().slots->source;
      const uint32_t nodes = layout_.plan.circuits[slots.circuit].nodeCount();
      const size_t blocks =
          std::max<size_t>(kMaxListed / kBlockLanes / schedule::operandCount(slots), 1);
      for (schedule::Run rest = runs.run(); rest.lanes > 0;) {
        const schedule::Run part = rest.firstLanes(blocks * kBlockLanes);
        lists_.operands.clear();
        lists_.listed.clear();
        builder.append(part, lists_);
        for (uint32_t first = 0; first < part.lanes;) {
          const uint32_t left = part.lanes - first;
          const uint32_t lanes = left > 2 * kWordBits && nodes <= kMaxBlockNodes
                                     ? runLanes<kBlockWords>(slots, first, left)
                                     : runLanes<1>(slots, first, left);
          first += lanes;
          andGates += uint64_t{lanes} * part.slots->andGates;
          work += kWordBits + nodes * words::wordsFor(lanes);
          if (progress && work >= kWorkBetweenReports) {
            work = 0;
            progress(andGates);
          }
        }
        rest.dropLanes(part.lanes);
      }
    }
    if (progress)
      progress(andGates);
  }

private:
  /// Runs as many of `most` lanes of the operands as fit in `kWords`, and returns how many.
  template <uint32_t kWords>
  uint32_t runLanes(const plan::SlotClass &slots, uint32_t first, uint32_t most) {
    const plan::Circuit &circuit = layout_.plan.circuits[slots.circuit];
    const BitMemory::Lanes lanes{lists_.listed.data(), first, std::min(most, kWords * kWordBits),
                                 kWords};
    nodes_.resize(std::max(nodes_.size(), (circuit.nodeCount() + circuit.outputs.size()) * kWords));
    Word *next = std::fill_n(nodes_.data(), kWords, 0);
    auto operand = lists_.operands.begin();
    for (const plan::Access &read : slots.reads) {
      memory_.load(*operand++, lanes, read.bits, next);
      next += read.bits.size() * kWords;
    }
    for (const plan::PublicInput &input : slots.publics) {
      loadPublic(*operand++, lanes, input.bits, next);
      next += input.bits.size() * kWords;
    }
    const Word *outputs = runGates<kWords>(circuit, nodes_.data());
    for (const plan::Access &write : slots.writes) {
      memory_.store(*operand++, lanes, write.bits, outputs);
      outputs += write.bits.size() * kWords;
    }
    return lanes.count;
  }

  const schedule::Layout &layout_;
  BitMemory memory_;
  words::Words nodes_; // Of a circuit, and then its outputs.
  schedule::OperandLists lists_;
};

} // namespace

void appendDerived(const Schedule &schedule, Party party, PackedBits &known) {
  if (known.size() != schedule.inputBitCount(party))
    throw std::invalid_argument("an input does not have the length that its plan expects");
  if (const Schedule *own = schedule.ownWork(party)) {
    Machine machine(*own);
    machine.enter(party, known);
    machine.run({});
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
  appendDerived(schedule, party, known);
  SecretBits entries;
  appendEntries(schedule, party, known, entries);
  return entries;
}

plan::ByParty<PackedBits> simulatePacked(const Schedule &schedule, plan::ByParty<PackedBits> inputs,
                                         const std::function<void(uint64_t)> &progress) {
  for (const Party party : plan::kParties)
    appendDerived(schedule, party, inputs[party]);
  Machine machine(schedule);
  for (const Party party : plan::kParties)
    machine.enter(party, std::exchange(inputs[party], {}));
  machine.run(progress);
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
