// Runs a plan's chunks with literals in place of labels, which leaves the whole circuit behind.
#include "runtime/plan_views/flatten.h"

#include "runtime/garble/garbled_job.h"
#include "runtime/support/error.h"

#include <algorithm>

namespace wavegate::plan {
namespace {

using garble::Chunk;
using garble::OpKind;
using garble::Strip;
using schedule::kNoAddress;

[[noreturn]] void refuseSize(uint64_t limit) {
  fail(Fault::Input,
       "the program is too large to flatten: it passes the limit of {} gates, inputs and outputs; "
       "use smaller sizes, or a plan",
       limit);
}

/// Gives a netlist a port for each scalar of its inputs, or of its outputs.
class PortMaker {
public:
  PortMaker(std::span<const int64_t> sizes, std::vector<Type> &types,
            std::vector<formats::Port> &ports)
      : sizes_(sizes), types_(types), ports_(ports) {}

  /// Returns the address of each of the ports' bits.
  std::vector<uint32_t> add(std::span<const Field> fields, const std::string &prefix,
                            const ByParty<std::vector<uint32_t>> &addressesOf) {
    for (const Field &field : fields)
      append(field.type, prefix + field.name, field.party);
    std::vector<uint32_t> addresses;
    ByParty<size_t> next;
    for (const formats::Port &port : ports_) {
      const Party party = *port.party;
      for (uint32_t bit = 0; bit < port.width; ++bit)
        addresses.push_back(addressesOf[party][next[party]++]);
    }
    return addresses;
  }

private:
  void append(const Type &type, const std::string &path, Party party) {
    const auto element = [&](int64_t index) { return fmt::format("{}[{}]", path, index); };
    if (type.isScalar()) {
      ports_.push_back({path, party, type.bits, numberOf(type)});
    } else if (type.kind == Type::Kind::Struct) {
      for (size_t i = 0; i < type.parts.size(); ++i)
        append(type.parts[i], type.isTuple ? element(i) : path + "." + type.names[i], party);
    } else if (type.bitCount(sizes_) > 0) {
      for (int64_t i = 0; i < type.lengthAt(sizes_); ++i)
        append(type.parts[0], element(i), party);
    }
  }

  uint32_t numberOf(const Type &scalar) {
    const auto [entry, isNew] = numbers_.try_emplace(&scalar);
    if (isNew)
      entry->second = std::ranges::find(types_, scalar) - types_.begin();
    if (entry->second == types_.size())
      types_.push_back(scalar);
    return entry->second;
  }

  std::span<const int64_t> sizes_;
  std::vector<Type> &types_;
  std::vector<formats::Port> &ports_;
  std::map<const Type *, uint32_t> numbers_;
};

class Flattener {
public:
  Flattener(const garble::GarbledJob &job, const std::vector<uint32_t> &inputs, uint64_t portBits,
            uint64_t limit)
      : code_(job.code()), memory_(job.schedule().memoryLabels()), own_(code_.workerLabels),
        shared_(code_.sharedLabels), limit_(limit), maxGates_(limit - portBits) {
    for (; circuit_.inputCount < inputs.size(); ++circuit_.inputCount)
      if (const uint32_t address = inputs[circuit_.inputCount];
          address != schedule::Schedule::kNoLabel)
        memory_[address] = Circuit::input(circuit_.inputCount);
  }

  void run(const Chunk &chunk) {
    for (const Strip &strip : chunk.strips)
      for (uint32_t lane = 0; lane < strip.lanes; ++lane)
        for (const garble::OpGroup &group :
             std::span(code_.groups).subspan(strip.firstGroup, strip.groupCount))
          runGroup(chunk, strip, group, lane);
  }

  Circuit finish(const std::vector<uint32_t> &outputs) && {
    for (const uint32_t address : outputs)
      circuit_.outputs.push_back(memory_[address]);
    return std::move(circuit_);
  }

private:
  void runGroup(const Chunk &chunk, const Strip &strip, const garble::OpGroup &group,
                uint32_t lane) {
    std::vector<Literal> &registers = strip.sharesRegisters != 0 ? shared_ : own_;
    for (const garble::Op &op : std::span(code_.ops).subspan(group.firstOp, group.opCount)) {
      const bool invertLeft = (op.flags & garble::kInvertLeft) != 0;
      Literal &target = registers[op.reg];
      if (group.kind == OpKind::Xor || rowsOf(group.kind) != 0) {
        target = addGate(group.kind == OpKind::Xor ? GateKind::Xor : GateKind::And,
                         registers[op.left].invertedIf(invertLeft),
                         registers[op.right].invertedIf((op.flags & garble::kInvertRight) != 0));
        continue;
      }
      const schedule::Operand &operand = chunk.operands[strip.firstOperand + op.left];
      const int64_t value = operand.at(lane, chunk.listed.data());
      const uint64_t address = value + uint64_t{op.right} * operand.bitStride;
      if (group.kind == OpKind::Public)
        target = Literal::constant((value >> op.right & 1) != 0);
      else if (group.kind == OpKind::Load)
        target = value == kNoAddress ? Literal() : memory_[address];
      else if (value != kNoAddress)
        memory_[address] = target.invertedIf(invertLeft);
    }
  }

  Literal addGate(GateKind kind, Literal left, Literal right) {
    if (left.node() == right.node() && kind == GateKind::Xor)
      return Literal::constant(left != right);
    if (left.node() == right.node())
      return left == right ? left : Literal::constant(false);
    const Literal result = circuit_.addGate(kind, left, right);
    if (circuit_.gates.size() > maxGates_)
      refuseSize(limit_);
    return result;
  }

  const garble::Code &code_;
  std::vector<Literal> memory_;
  std::vector<Literal> own_;
  std::vector<Literal> shared_;
  uint64_t limit_;
  uint64_t maxGates_;
  Circuit circuit_;
};

Circuit withoutUnusedGates(const Circuit &circuit) {
  const uint32_t firstGate = circuit.firstGateNode();
  std::vector<bool> used(circuit.nodeCount());
  for (const Literal output : circuit.outputs)
    used[output.node()] = true;
  for (size_t i = circuit.gates.size(); i-- > 0;)
    if (used[firstGate + i])
      used[circuit.gates[i].left.node()] = used[circuit.gates[i].right.node()] = true;

  Circuit result{.inputCount = circuit.inputCount};
  std::vector<Literal> moved(circuit.gates.size());
  const auto renumber = [&](Literal old) {
    return old.node() < firstGate ? old : moved[old.node() - firstGate].invertedIf(old.inverted());
  };
  for (size_t i = 0; i < circuit.gates.size(); ++i)
    if (const Gate &gate = circuit.gates[i]; used[firstGate + i])
      moved[i] = result.addGate(gate.kind, renumber(gate.left), renumber(gate.right));
  std::ranges::transform(circuit.outputs, std::back_inserter(result.outputs), renumber);
  return result;
}

} // namespace

formats::Netlist flatten(const Plan &plan, const std::vector<int64_t> &sizes, uint64_t gateLimit) {
  if (!plan.stages.empty() && plan.stages[0].computedBy) {
    // One circuit has no place for work that a party does alone.
    Plan garbled = plan;
    for (Stage &stage : garbled.stages)
      stage.computedBy.reset();
    return flatten(garbled, sizes, gateLimit);
  }
  const garble::GarbledJob job(plan, sizes);
  const schedule::Schedule &schedule = job.schedule();
  gateLimit = std::min<uint64_t>(gateLimit, kMaxCircuitNodes - 2);
  uint64_t portBits = 0;
  for (const Party party : kParties)
    portBits += schedule.inputBitCount(party) + schedule.outputBitCount(party);
  if (portBits > gateLimit || schedule.memoryLabels() > kMaxCircuitNodes)
    refuseSize(gateLimit);

  formats::Netlist netlist;
  const std::vector<uint32_t> inputs =
      PortMaker(sizes, netlist.types, netlist.inputs)
          .add(plan.inputs, "input.",
               {schedule.inputAddresses(Party::Alice), schedule.inputAddresses(Party::Bob)});
  const std::vector<uint32_t> outputs =
      PortMaker(sizes, netlist.types, netlist.outputs)
          .add(plan.outputs, "output.",
               {schedule.outputAddresses(Party::Alice), schedule.outputAddresses(Party::Bob)});
  Flattener flattener(job, inputs, portBits, gateLimit);
  const auto chunks = job.chunks(garble::kMaxBundleRows, garble::Role::Evaluator);
  for (Chunk chunk; chunks->next(chunk);)
    flattener.run(chunk);
  netlist.circuit = withoutUnusedGates(std::move(flattener).finish(outputs));
  return netlist;
}

} // namespace wavegate::plan
