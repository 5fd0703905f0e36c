// Runs a plan's circuits bit-sliced: a word holds one node's value in 64 lanes. No branch or
// address depends on a value.
#include "runtime/clear/simulate.h"

#include "runtime/schedule/operand_builder.h"

#include <stdexcept>

namespace wavegate::clear {
namespace {

using plan::Party;
using schedule::kNoAddress;
using schedule::Schedule;
using Word = uint64_t;

constexpr uint32_t kWordLanes = 64;
/// Operands are worked out for as many lanes at once as keep their lists in cache.
constexpr size_t kMaxListed = 1 << 15;
/// Some milliseconds, counted in nodes.
constexpr uint64_t kWorkBetweenReports = 1 << 21;

/// Label memory has a byte for each bit.
class Machine {
public:
  explicit Machine(const Schedule &schedule)
      : layout_(schedule.layout()), memory_(layout_.memoryLabels) {}

  void write(const std::vector<uint32_t> &addresses, const SecretBits &bits) {
    if (addresses.size() != bits.size())
      throw std::invalid_argument("an input does not have the length that its plan expects");
    for (size_t i = 0; i < bits.size(); ++i)
      memory_[addresses[i]] = bits[i];
  }

  [[nodiscard]] SecretBits read(const std::vector<uint32_t> &addresses) const {
    SecretBits bits;
    for (const uint32_t address : addresses)
      bits.push_back(address == Schedule::kNoLabel ? 0 : memory_[address]);
    return bits;
  }

  void run(const std::function<void(uint64_t)> &progress) {
    schedule::OperandBuilder builder(layout_);
    uint64_t andGates = 0;
    uint64_t work = 0;
    for (schedule::RunWalker runs(layout_); runs.next();) {
      const plan::SlotClass &slots = *runs.run().slots->source;
      const size_t words =
          std::max<size_t>(kMaxListed / kWordLanes / schedule::operandCount(slots), 1);
      for (schedule::Run rest = runs.run(); rest.lanes > 0;) {
        const schedule::Run part = rest.firstLanes(words * kWordLanes);
        lists_.operands.clear();
        lists_.listed.clear();
        builder.append(part, lists_);
        for (firstLane_ = 0; firstLane_ < part.lanes; firstLane_ += kWordLanes) {
          lanes_ = std::min<uint32_t>(part.lanes - firstLane_, kWordLanes);
          runWord(slots);
          andGates += uint64_t{lanes_} * part.slots->andGates;
          work += kWordLanes + layout_.plan.circuits[slots.circuit].nodeCount();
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
  void runWord(const plan::SlotClass &slots) {
    const plan::Circuit &circuit = layout_.plan.circuits[slots.circuit];
    if (nodes_.size() < circuit.nodeCount())
      nodes_.resize(circuit.nodeCount());
    Word *const nodes = nodes_.data();
    const auto valueOf = [nodes](plan::Literal literal) {
      return nodes[literal.node()] ^ -Word{literal.inverted()};
    };
    Word *next = nodes + 1;
    auto operand = lists_.operands.begin();
    for (const plan::Access &read : slots.reads)
      next = load(*operand++, read.bits, next);
    for (const plan::PublicInput &input : slots.publics)
      next = loadPublic(*operand++, input.bits, next);
    for (const plan::Gate &gate : circuit.gates)
      *next++ = gate.kind == plan::GateKind::And
                    ? valueOf(gate.left) & valueOf(gate.right)
                    : nodes[gate.left.node()] ^ nodes[gate.right.node()];
    auto output = circuit.outputs.begin();
    for (const plan::Access &write : slots.writes) {
      for (const uint32_t bit : write.bits)
        store(*operand, bit, valueOf(*output++));
      ++operand;
    }
  }

  [[nodiscard]] int64_t at(const schedule::Operand &operand, uint32_t lane) const {
    return operand.at(firstLane_ + lane, lists_.listed.data());
  }

  /// Sets a word for each of `bits`, and returns the end of those words.
  Word *load(const schedule::Operand operand, std::span<const uint32_t> bits, Word *words) const {
    for (const uint32_t bit : bits) {
      const uint8_t *plane = memory_.data() + uint64_t{bit} * operand.bitStride;
      Word word = 0;
      for (uint32_t lane = 0; lane < lanes_; ++lane)
        if (const int64_t address = at(operand, lane); address != kNoAddress)
          word |= Word{plane[address]} << lane;
      *words++ = word;
    }
    return words;
  }

  Word *loadPublic(const schedule::Operand operand, std::span<const uint32_t> bits,
                   Word *words) const {
    for (const uint32_t bit : bits) {
      Word word = 0;
      for (uint32_t lane = 0; lane < lanes_; ++lane)
        word |= static_cast<Word>(at(operand, lane) >> bit & 1) << lane;
      *words++ = word;
    }
    return words;
  }

  void store(const schedule::Operand operand, uint32_t bit, Word word) {
    // Local copies, as the compiler must assume that every store of a byte changes the members.
    uint8_t *const plane = memory_.data() + uint64_t{bit} * operand.bitStride;
    const int64_t *const listed = lists_.listed.data();
    for (uint32_t lane = firstLane_, end = lane + lanes_; lane < end; ++lane, word >>= 1)
      if (const int64_t address = operand.at(lane, listed); address != kNoAddress)
        plane[address] = word & 1;
  }

  const schedule::Layout &layout_;
  SecretBits memory_;
  SecretVector<Word> nodes_; // Node 0 stays zero.
  schedule::OperandLists lists_;
  uint32_t firstLane_ = 0; // These two say which lanes of the operands the words hold.
  uint32_t lanes_ = 0;
};

} // namespace

SecretBits entryBits(const Schedule &schedule, Party party, const SecretBits &input) {
  SecretBits bits = input;
  const Schedule *own = schedule.ownWork(party);
  if (own == nullptr)
    return bits;
  Machine machine(*own);
  machine.write(own->inputAddresses(party), input);
  machine.run({});
  const SecretBits derived = machine.read(own->derivedAddresses(party));
  bits.insert(bits.end(), derived.begin(), derived.end());
  return bits;
}

Outputs simulate(const Schedule &schedule, const SecretBits &alice, const SecretBits &bob,
                 const std::function<void(uint64_t)> &progress) {
  Machine machine(schedule);
  machine.write(schedule.entryAddresses(Party::Alice), entryBits(schedule, Party::Alice, alice));
  machine.write(schedule.entryAddresses(Party::Bob), entryBits(schedule, Party::Bob, bob));
  machine.run(progress);
  return {machine.read(schedule.outputAddresses(Party::Alice)),
          machine.read(schedule.outputAddresses(Party::Bob))};
}

} // namespace wavegate::clear
