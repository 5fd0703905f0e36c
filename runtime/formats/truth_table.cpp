#include "runtime/formats/truth_table.h"

#include <algorithm>
#include <array>
#include <bit>

namespace wavegate::formats {
namespace {

using plan::GateKind;
using plan::Literal;
using Operands = std::span<const Literal>;

/// The table of each operand alone.
constexpr std::array<uint32_t, 3> kOperandTables = {0xaa, 0xcc, 0xf0};

/// The table that is left when one operand has a known value.
uint32_t cofactor(uint32_t table, size_t arity, size_t operand, bool value) {
  uint32_t result = 0;
  for (uint32_t row = 0, kept = 0; row < 1U << arity; ++row)
    if ((row >> operand & 1) == value)
      result |= (table >> row & 1) << kept++;
  return result;
}

/// The algebraic normal form: bit m is set if the product of the operands in m is a term.
uint32_t termsOf(uint32_t table, size_t arity) {
  for (size_t k = 0; k < arity; ++k)
    table ^= (table & ~kOperandTables[k]) << (1U << k);
  return table & ((1U << (1U << arity)) - 1);
}

bool isAffine(uint32_t table, size_t arity) { return (termsOf(table, arity) & 0xe8) == 0; }

/// The XOR of the operands in `set`.
uint32_t sumTable(uint32_t set) {
  uint32_t table = 0;
  for (size_t k = 0; k < kOperandTables.size(); ++k)
    table ^= (set >> k & 1) * kOperandTables[k];
  return table;
}

Literal addAffine(plan::Circuit &circuit, uint32_t table, Operands operands) {
  const uint32_t terms = termsOf(table, operands.size());
  Literal sum = Literal::constant((terms & 1) != 0);
  for (size_t k = 0; k < operands.size(); ++k)
    if ((terms >> (1U << k) & 1) != 0)
      sum = circuit.addGate(GateKind::Xor, sum, operands[k]);
  return sum;
}

/// A function's terms of degree two and more, with whatever lower ones come along.
struct Product {
  Literal literal;
  uint32_t table = 0;
};

/// Inverting one factor of the full product adds the product of the others.
Product addFullProduct(plan::Circuit &circuit, uint32_t table, Operands operands) {
  const uint32_t terms = termsOf(table, operands.size());
  const uint32_t all = (1U << operands.size()) - 1;
  Product product{Literal::constant(true), ~0U};
  for (size_t k = 0; k < operands.size(); ++k) {
    const bool invert = (terms >> (all ^ 1U << k) & 1) != 0;
    product = {circuit.addGate(GateKind::And, product.literal, operands[k].invertedIf(invert)),
               product.table & (invert ? ~kOperandTables[k] : kOperandTables[k])};
  }
  return product;
}

/// Every quadratic form in three operands is a product of two sums.
Product addProductOfSums(plan::Circuit &circuit, uint32_t table, Operands operands) {
  for (uint32_t a = 2; a < 8; ++a) {
    for (uint32_t b = 1; b < a; ++b) {
      const uint32_t product = sumTable(a) & sumTable(b);
      if (!isAffine(table ^ product, operands.size()))
        continue;
      const Literal left = addAffine(circuit, sumTable(a), operands);
      const Literal right = addAffine(circuit, sumTable(b), operands);
      return {circuit.addGate(GateKind::And, left, right), product};
    }
  }
  return {};
}

} // namespace

Literal addTruthTable(plan::Circuit &circuit, uint32_t table, Operands operands) {
  const size_t arity = operands.size();
  for (size_t k = 0; k < arity; ++k) {
    if (operands[k].isConstant()) {
      std::array<Literal, kMaxArity> others;
      std::ranges::copy(operands, others.begin());
      std::ranges::copy(operands.subspan(k + 1), others.begin() + k);
      return addTruthTable(circuit, cofactor(table, arity, k, operands[k].inverted()),
                           std::span(others).first(arity - 1));
    }
  }
  if (arity == 4) {
    const Literal whenOff = addTruthTable(circuit, table & 0xff, operands.first(3));
    const Literal change = addTruthTable(circuit, (table ^ table >> 8) & 0xff, operands.first(3));
    return circuit.addGate(GateKind::Xor, whenOff,
                           circuit.addGate(GateKind::And, change, operands[3]));
  }
  if (isAffine(table, arity))
    return addAffine(circuit, table, operands);
  const Product product = std::popcount(table) % 2 == 1
                              ? addFullProduct(circuit, table, operands)
                              : addProductOfSums(circuit, table, operands);
  return circuit.addGate(GateKind::Xor, product.literal,
                         addAffine(circuit, table ^ product.table, operands));
}

} // namespace wavegate::formats
