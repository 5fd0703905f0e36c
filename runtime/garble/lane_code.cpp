#include "runtime/garble/lane_code.h"

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <utility>

namespace wavegate::garble {
namespace {

constexpr uint32_t kNoValue = UINT32_MAX;

/// An op, with the ops that give its operands in place of registers.
struct Value {
  OpKind kind;
  uint32_t flags = 0;
  uint32_t place = 0; ///< Of a gate, in its circuit.
  std::array<uint32_t, 2> operands{kNoValue, kNoValue};
  uint32_t first = 0; ///< These three are those of LaneOp.
  uint32_t second = 0;
  uint32_t lastOfGroup = 0;
  uint32_t uses = 0;
  bool isDone = false;
};

std::vector<Value> valuesOf(const Code &code, OpGroupRange groups) {
  std::vector<Value> values;
  std::map<uint32_t, uint32_t> inRegister;
  for (const OpGroup &group : std::span(code.groups).subspan(groups.first, groups.count)) {
    for (uint32_t i = 0; i < group.opCount; ++i) {
      const Op &op = code.ops[group.firstOp + i];
      Value value{group.kind, op.flags & ((1 << kFlagBits) - 1), op.flags >> kFlagBits};
      if (group.kind == OpKind::Xor || rowsOf(group.kind) != 0) {
        value.operands = {inRegister.at(op.left), inRegister.at(op.right)};
        value.first = group.firstAnd + i;
        value.second = group.rowsBefore + i;
        value.lastOfGroup = group.opCount - 1;
      } else {
        value.first = op.left;
        value.second = op.right;
      }
      if (group.kind == OpKind::Store)
        value.operands[0] = inRegister.at(op.reg);
      else
        inRegister[op.reg] = values.size();
      for (const uint32_t operand : value.operands)
        if (operand != kNoValue)
          ++values[operand].uses;
      values.push_back(value);
    }
  }
  return values;
}

/// Joins an XOR to the one before it, if that has two sources and this has two besides the result.
bool tryToJoin(LaneOp &earlier, const LaneOp &later) {
  if (earlier.kind() != OpKind::Xor || later.kind() != OpKind::Xor ||
      earlier.first != LaneOp::kNone || earlier.sources[2] != LaneOp::kNone ||
      earlier.sources[3] != LaneOp::kNone || (earlier.kindAndFlags & LaneOp::kLeavesOutLeft) != 0)
    return false;
  std::vector<uint16_t> others;
  std::ranges::copy_if(later.sources, std::back_inserter(others),
                       [](uint16_t source) { return source < LaneOp::kLast; });
  if (others.size() > 2)
    return false;
  others.resize(2, LaneOp::kNone);
  std::ranges::copy(others, earlier.sources + 2);
  earlier.first = std::exchange(earlier.target, later.target);
  const bool addsEarlier = std::ranges::count(later.sources, LaneOp::kLast) % 2 != 0;
  earlier.kindAndFlags |= addsEarlier ? 0 : LaneOp::kLeavesOutLeft;
  return true;
}

void append(LaneOp op, std::vector<LaneOp> &ops) {
  if (op.kind() == OpKind::Xor)
    op.first = LaneOp::kNone;
  for (uint16_t *pair : {op.sources, op.sources + 2}) {
    if (pair[1] == LaneOp::kLast)
      std::swap(pair[0], pair[1]);
    if (pair[1] == LaneOp::kLast)
      pair[0] = pair[1] = LaneOp::kNone;
  }
  if (ops.empty() || !tryToJoin(ops.back(), op))
    ops.push_back(op);
}

class LaneAssembler {
public:
  explicit LaneAssembler(std::vector<Value> values) : values_(std::move(values)) {}

  LaneCode run(uint16_t maxRegisters) {
    std::vector<std::pair<uint32_t, uint32_t>> gates;
    for (uint32_t i = 0; i < values_.size(); ++i) {
      const Value &value = values_[i];
      if (value.kind != OpKind::Xor && std::max(value.first, value.second) > UINT16_MAX)
        return {};
      if (value.kind == OpKind::Store)
        stores_.emplace(value.operands[0], i);
      else if (value.operands[0] != kNoValue)
        gates.emplace_back(value.place, i);
    }
    std::ranges::sort(gates);
    for (const auto &[place, gate] : gates)
      if (!waitsForItsUser(gate))
        emit(gate);
    for (const auto &[source, store] : stores_)
      emit(store);
    return allocate(maxRegisters);
  }

private:
  struct Instruction {
    uint32_t value;
    std::array<uint32_t, 4> sources;
  };

  /// A longer chain would take too much stack.
  static constexpr uint32_t kMaxWaitingDepth = 64;

  [[nodiscard]] bool isPendingXor(uint32_t value) const {
    return values_[value].kind == OpKind::Xor && !values_[value].isDone;
  }

  bool waitsForItsUser(uint32_t gate) {
    const Value &value = values_[gate];
    if (value.kind != OpKind::Xor || value.uses != 1 || stores_.contains(gate))
      return false;
    uint32_t below = 0;
    for (const uint32_t operand : value.operands)
      if (isPendingXor(operand))
        below = std::max(below, depths_[operand]);
    return (depths_[gate] = below + 1) < kMaxWaitingDepth;
  }

  /// Fills `sources` with values whose XOR is that of those in it, by opening pending XORs.
  void expand(std::span<uint32_t> sources) {
    for (auto end = std::ranges::find(sources, kNoValue); end != sources.end(); ++end) {
      const auto pending =
          std::find_if(sources.begin(), end, [&](uint32_t value) { return isPendingXor(value); });
      if (pending == end)
        return;
      *end = values_[*pending].operands[1];
      *pending = values_[*pending].operands[0];
    }
  }

  void emit(uint32_t number) {
    Value &value = values_[number];
    if (std::exchange(value.isDone, true))
      return;
    Instruction instruction{number, {value.operands[0], kNoValue, kNoValue, kNoValue}};
    if (rowsOf(value.kind) != 0) {
      instruction.sources[2] = value.operands[1];
      expand(std::span(instruction.sources).first(2));
      expand(std::span(instruction.sources).last(2));
    } else if (value.operands[0] != kNoValue) {
      instruction.sources[1] = value.operands[1];
      expand(instruction.sources);
    }
    for (const uint32_t source : instruction.sources)
      if (source != kNoValue)
        emit(source);
    instructions_.push_back(instruction);
    for (auto [store, end] = stores_.equal_range(number); store != end; ++store)
      emit(store->second);
  }

  [[nodiscard]] LaneCode allocate(uint16_t maxRegisters) const {
    std::vector<size_t> lastUse(values_.size());
    for (size_t i = 0; i < instructions_.size(); ++i)
      for (const uint32_t source : instructions_[i].sources)
        if (source != kNoValue)
          lastUse[source] = i;
    LaneCode code;
    std::vector<uint16_t> registerOf(values_.size(), LaneOp::kNone);
    std::vector<uint16_t> free;
    for (size_t i = 0; i < instructions_.size(); ++i) {
      const Instruction &instruction = instructions_[i];
      const Value &value = values_[instruction.value];
      LaneOp op{.first = static_cast<uint16_t>(value.first),
                .second = static_cast<uint16_t>(value.second),
                .lastOfGroup = static_cast<uint8_t>(value.lastOfGroup),
                .kindAndFlags = static_cast<uint8_t>(
                    static_cast<uint32_t>(value.kind) << kFlagBits | value.flags)};
      std::ranges::transform(instruction.sources, op.sources, [&](uint32_t source) {
        return source == kNoValue                     ? LaneOp::kNone
               : source == instructions_[i - 1].value ? LaneOp::kLast
                                                      : registerOf[source];
      });
      for (const uint32_t source : instruction.sources)
        if (source != kNoValue && lastUse[source] == i && registerOf[source] != LaneOp::kNone)
          free.push_back(std::exchange(registerOf[source], LaneOp::kNone));
      if (lastUse[instruction.value] > i + 1) {
        if (free.empty())
          free.push_back(code.registers++);
        if (code.registers > maxRegisters)
          return {};
        registerOf[instruction.value] = free.back();
        free.pop_back();
      }
      op.target = registerOf[instruction.value];
      append(op, code.ops);
    }
    return code;
  }

  std::vector<Value> values_;
  std::multimap<uint32_t, uint32_t> stores_; ///< By the value that they store.
  std::map<uint32_t, uint32_t> depths_;      ///< Of the XORs that wait for their user.
  std::vector<Instruction> instructions_;
};

} // namespace

LaneCode makeLaneCode(const Code &code, OpGroupRange groups, uint16_t maxRegisters) {
  return LaneAssembler(valuesOf(code, groups)).run(maxRegisters);
}

} // namespace wavegate::garble
