#include "runtime/garble/garbled_job.h"
#include "runtime/garble/lane_code.h"
#include "test/unit/plan/sample_plans.h"

#include <gtest/gtest.h>

#include <set>

namespace wavegate::test {
namespace {

using garble::LaneCode;
using garble::LaneOp;
using garble::OpKind;

LaneCode laneCodeOf(const plan::Plan &plan, uint16_t maxRegisters = 1000) {
  const garble::GarbledJob job(plan, {});
  return makeLaneCode(job.code(), job.code().circuits.at(0), maxRegisters);
}

/// On plain bits, for singleSlotPlan(), whose operands are two inputs, two outputs and a zero.
SecretBits runLaneCode(const LaneCode &code, const SecretBits &inputs, size_t outputCount) {
  SecretBits registers(code.registers);
  SecretBits outputs(outputCount, 2);
  uint8_t last = 0;
  for (const LaneOp &op : code.ops) {
    const auto fetch = [&](size_t i) {
      const uint16_t source = op.sources[i];
      const bool isLast = source == LaneOp::kLast && i % 2 == 0;
      return source == LaneOp::kNone ? 0 : isLast ? last : registers.at(source);
    };
    uint8_t left = fetch(0) ^ fetch(1);
    const uint8_t right = fetch(2) ^ fetch(3) ^ ((op.kindAndFlags & garble::kInvertRight) != 0);
    if (op.kind() == OpKind::Xor && op.first != LaneOp::kNone)
      registers.at(op.first) = left;
    if (op.kind() == OpKind::Xor)
      left &= (op.kindAndFlags & LaneOp::kLeavesOutLeft) == 0;
    else
      left ^= (op.kindAndFlags & garble::kInvertLeft) != 0;
    if (op.kind() == OpKind::Load)
      last = inputs.at(op.first * (inputs.size() / 2) + op.second);
    else if (op.kind() == OpKind::Store)
      outputs.at((op.first - 2) * (outputCount / 2) + op.second) = left ^ right;
    else
      last = rowsOf(op.kind()) != 0 ? left & right : left ^ right;
    if (op.target != LaneOp::kNone)
      registers.at(op.target) = last;
  }
  return outputs;
}

TEST(LaneCode, ComputesItsCircuitAndUsesEachGateNumberAndRowOnce) {
  for (uint32_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    plan::Circuit circuit =
        mixingCircuit(2 + seed % 40, 2 + seed % 7, 1 + seed % 23, seed % 9, seed);
    circuit.outputs.insert(circuit.outputs.end(), {plan::Literal::constant(true),
                                                   ~plan::Circuit::input(0), ~circuit.outputs[0]});
    const plan::Plan plan = singleSlotPlan(circuit);
    const LaneCode code = laneCodeOf(plan);
    const SecretBits inputs = randomBits(circuit.inputCount, seed);
    EXPECT_EQ(runLaneCode(code, inputs, circuit.outputs.size()), evaluateCircuit(circuit, inputs));

    std::multiset<uint64_t> gates;
    std::multiset<uint64_t> rows;
    for (const LaneOp &op : code.ops) {
      for (uint32_t row = 0; row < rowsOf(op.kind()); ++row)
        rows.insert(op.second + row * (op.lastOfGroup + 1));
      if (rowsOf(op.kind()) != 0)
        gates.insert(op.first);
    }
    EXPECT_TRUE(std::ranges::equal(gates, lowBits(circuit.andCount())));
    const uint64_t tableBytes = garble::GarbledJob(plan, {}).tableBytes();
    EXPECT_TRUE(std::ranges::equal(rows, lowBits(tableBytes / garble::kRowBytes)));
  }
}

TEST(LaneCode, NeedsFewRegistersForALongChain) {
  plan::Circuit circuit{.inputCount = 20'000};
  plan::Literal sum;
  for (uint32_t i = 0; i < circuit.inputCount; ++i)
    sum = circuit.addGate(plan::GateKind::Xor, sum, plan::Circuit::input(i));
  circuit.outputs = {sum, ~sum};
  const LaneCode code = laneCodeOf(singleSlotPlan(circuit));
  EXPECT_LT(code.registers, 100);
  const SecretBits inputs = randomBits(circuit.inputCount, 1);
  EXPECT_EQ(runLaneCode(code, inputs, 2), evaluateCircuit(circuit, inputs));
}

TEST(LaneCode, IsEmptyIfItsRegistersDoNotFit) {
  EXPECT_TRUE(laneCodeOf(singleSlotPlan(mixingCircuit(50, 50, 50, 5, 1)), 10).ops.empty());
}

} // namespace
} // namespace wavegate::test
