// Plans built by hand, so that the runtime is tested without the compiler.
#pragma once

#include "runtime/plan/plan.h"
#include "runtime/support/secret.h"

#include <numeric>
#include <random>

namespace wavegate::test {

inline plan::Type unsignedType(uint32_t bits) {
  return {.kind = plan::Type::Kind::UInt, .bits = bits};
}

inline plan::Type arrayType(plan::Type element, plan::Affine length) {
  return {
      .kind = plan::Type::Kind::Array, .length = std::move(length), .parts = {std::move(element)}};
}

inline std::vector<uint32_t> lowBits(uint32_t count) {
  std::vector<uint32_t> bits(count);
  std::iota(bits.begin(), bits.end(), 0);
  return bits;
}

inline SecretBits randomBits(size_t count, uint32_t seed) {
  std::mt19937 random(seed);
  SecretBits bits(count);
  for (uint8_t &bit : bits)
    bit = random() & 1;
  return bits;
}

/// Layers of `width` gates, half of them ANDs, each reading the two layers before it. The XOR
/// after each AND keeps the values from dying out.
inline plan::Circuit randomCircuit(uint32_t inputs, uint32_t outputs, uint32_t width,
                                   uint32_t layers, uint32_t seed) {
  std::mt19937 random(seed);
  plan::Circuit circuit{.inputCount = inputs};
  std::vector<plan::Literal> live;
  live.reserve(std::max(inputs, width));
  for (uint32_t i = 0; i < std::max(inputs, width); ++i)
    live.push_back(plan::Circuit::input(i % inputs));
  const auto pick = [&] {
    const plan::Literal literal = live[random() % live.size()];
    return literal.invertedIf(random() % 2 != 0);
  };
  for (uint32_t layer = 0; layer < layers; ++layer) {
    std::vector<plan::Literal> next = live;
    for (uint32_t i = 0; i < width; ++i) {
      const plan::Literal left = pick();
      plan::Literal &target = next[(layer * width + i) % next.size()];
      target = circuit.addGate(plan::GateKind::Xor, target,
                               circuit.addGate(plan::GateKind::And, left, pick()));
    }
    live = next;
  }
  for (uint32_t i = 0; i < outputs; ++i)
    circuit.outputs.push_back(live[i % live.size()]);
  return circuit;
}

/// A random circuit with all its values XORed into the outputs, so that a wrong input shows.
inline plan::Circuit mixingCircuit(uint32_t inputs, uint32_t outputs, uint32_t width,
                                   uint32_t layers, uint32_t seed) {
  plan::Circuit circuit = randomCircuit(inputs, std::max(inputs, width), width, layers, seed);
  std::vector<plan::Literal> sums(outputs);
  for (size_t i = 0; i < circuit.outputs.size(); ++i)
    sums[i % outputs] = circuit.addGate(plan::GateKind::Xor, sums[i % outputs], circuit.outputs[i]);
  circuit.outputs = sums;
  return circuit;
}

inline SecretBits evaluateCircuit(const plan::Circuit &circuit, SecretBits values) {
  values.insert(values.begin(), 0);
  const auto valueOf = [&](plan::Literal literal) -> uint8_t {
    return values[literal.node()] ^ literal.inverted();
  };
  for (const plan::Gate &gate : circuit.gates)
    values.push_back(gate.kind == plan::GateKind::And ? valueOf(gate.left) & valueOf(gate.right)
                                                      : valueOf(gate.left) ^ valueOf(gate.right));
  SecretBits outputs;
  for (const plan::Literal output : circuit.outputs)
    outputs.push_back(valueOf(output));
  return outputs;
}

/// One slot. The first half of the circuit's inputs and of its outputs are Alice's.
inline plan::Plan singleSlotPlan(plan::Circuit circuit) {
  const auto halves = [](uint32_t bits) -> std::vector<plan::Field> {
    return {{"alice", plan::Party::Alice, unsignedType(bits / 2)},
            {"bob", plan::Party::Bob, unsignedType(bits - bits / 2)}};
  };
  plan::Plan result{.program = "Single",
                    .inputs = halves(circuit.inputCount),
                    .outputs = halves(circuit.outputs.size())};
  result.stores = plan::interfaceStores(result.inputs, result.outputs);
  result.circuits.push_back(std::move(circuit));
  const auto whole = [&](size_t store) {
    return plan::Access{store, {}, lowBits(result.stores[store].bits)};
  };
  result.stages = {{.name = "output",
                    .classes = {{.name = "slot",
                                 .region = {{}},
                                 .reads = {whole(0), whole(1)},
                                 .writes = {whole(2), whole(3)}}}}};
  return result;
}

constexpr uint32_t kWavefrontBits = 8;

/// A recurrence over [0..N][0..M], both sizes being up to 5000. A slot's 8 bits are a random
/// circuit of three neighbours, Alice's byte i - 1, Bob's byte j - 1, and the low 4 bits of i - j
/// and of i * j; whatever lies outside reads as zero. Alice gets the last slot, and Bob its
/// inverse.
inline plan::Plan wavefrontPlan(uint32_t width = 4, uint32_t layers = 5) {
  using plan::Affine;
  const Affine n = Affine::variable(0);
  const Affine m = Affine::variable(1);
  const Affine i = Affine::variable(2);
  const Affine j = Affine::variable(3);
  const plan::Type byte = unsignedType(kWavefrontBits);
  plan::Plan result{
      .program = "Wavefront",
      .sizes = {{"N", 5000}, {"M", 5000}},
      .inputs = {{"alice", plan::Party::Alice, arrayType(byte, n)},
                 {"bob", plan::Party::Bob, arrayType(byte, m)}},
      .outputs = {{"alice", plan::Party::Alice, byte}, {"bob", plan::Party::Bob, byte}}};
  result.stores = plan::interfaceStores(result.inputs, result.outputs);
  const std::vector<plan::Bounds> domain = {{0, n}, {0, m}};
  result.stores.push_back({"cell", kWavefrontBits, domain, 3});
  result.stores.push_back({"last", kWavefrontBits, {{n, n}, {m, m}}});

  plan::Circuit copy{.inputCount = kWavefrontBits};
  for (uint32_t bit = 0; bit < kWavefrontBits; ++bit)
    copy.outputs.push_back(plan::Circuit::input(bit));
  plan::Circuit both = copy;
  for (const plan::Literal output : copy.outputs)
    both.outputs.push_back(~output);
  result.circuits = {mixingCircuit(6 * kWavefrontBits, kWavefrontBits, width, layers, 1), copy,
                     both};

  const auto at = [](size_t store, const std::vector<Affine> &position) {
    return plan::Access{store, {position.begin(), position.end()}, lowBits(kWavefrontBits)};
  };
  plan::Formula product;
  product.nodes = {{.term = i}, {.term = j}, {plan::Formula::Op::Multiply, {0, 1}}};
  const plan::SlotClass inner{.name = "inner",
                              .region = {{}},
                              .reads = {at(4, {i - 1, j - 1}), at(4, {i - 1, j}), at(4, {i, j - 1}),
                                        at(0, {i - 1}), at(1, {j - 1})},
                              .publics = {{i - j, lowBits(4)}, {product, lowBits(4)}},
                              .writes = {at(4, {i, j})}};
  const plan::SlotClass keep{.name = "keep",
                             .region = {{i - n, j - m}},
                             .lag = 1,
                             .circuit = 1,
                             .reads = {at(4, {i, j})},
                             .writes = {at(5, {i, j})}};
  const plan::SlotClass finish{.name = "slot",
                               .region = {{}},
                               .circuit = 2,
                               .reads = {at(5, {n, m})},
                               .writes = {at(2, {}), at(3, {})}};
  result.stages = {{"grid", {"i", "j"}, domain, {1, 1}, {inner, keep}},
                   {.name = "output", .classes = {finish}}};
  return result;
}

/// Alice's output of wavefrontPlan(), row by row.
inline SecretBits wavefrontModel(const plan::Plan &wavefront, const SecretBits &alice,
                                 const SecretBits &bob) {
  const auto n = static_cast<int64_t>(alice.size() / kWavefrontBits);
  const auto m = static_cast<int64_t>(bob.size() / kWavefrontBits);
  SecretBits above;
  for (int64_t i = 0; i <= n; ++i) {
    SecretBits row;
    for (int64_t j = 0; j <= m; ++j) {
      SecretBits inputs;
      const auto append = [&](const SecretBits &bytes, int64_t index) {
        for (uint32_t bit = 0; bit < kWavefrontBits; ++bit)
          inputs.push_back(index < 0 || bytes.empty() ? 0 : bytes[index * kWavefrontBits + bit]);
      };
      append(above, j - 1);
      append(above, j);
      append(row, j - 1);
      append(alice, i - 1);
      append(bob, j - 1);
      for (const int64_t value : {i - j, i * j})
        for (uint32_t bit = 0; bit < 4; ++bit)
          inputs.push_back(value >> bit & 1);
      const SecretBits cell = evaluateCircuit(wavefront.circuits[0], inputs);
      row.insert(row.end(), cell.begin(), cell.end());
    }
    above = row;
  }
  return {above.end() - kWavefrontBits, above.end()};
}

} // namespace wavegate::test
