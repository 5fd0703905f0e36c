#include "compiler/interpreter/parties.h"

namespace wavegate::interpreter {
namespace {

using frontend::Function;
using frontend::Type;

/// Calls `visit(cell, type)` for each scalar within the arrays' lengths, in order.
template <typename Visit>
void forEachScalar(const Type &type, int64_t first, std::span<const int64_t> sizes,
                   const Visit &visit) {
  if (type.isScalar())
    return visit(first, type);
  const bool isArray = type.kind == Type::Kind::Array;
  const int64_t count = isArray ? lengthOf(type, sizes) : std::ssize(type.parts);
  for (int64_t i = 0; i < count && type.cells > 0; ++i) {
    const Type &part = *type.parts[isArray ? 0 : i];
    forEachScalar(part, first, sizes, visit);
    first += part.cells;
  }
}

} // namespace

void readParty(const frontend::Program &program, std::span<const int64_t> sizes, plan::Party party,
               const SecretBits &bits, Cells &input) {
  size_t needed = 0;
  for (const plan::Field &field : plan::fieldsOf(program.inputs, party))
    needed += field.type.bitCount(sizes);
  if (bits.size() != needed)
    fail(Fault::Input, "{}'s input has {} bits, and the program takes {}", plan::nameOf(party),
         bits.size(), needed);
  auto next = bits.begin();
  for (size_t i = 0; i < program.inputs.size(); ++i) {
    const Type &whole = *program.entry->variables[Function::kFirstParameter].type;
    if (program.inputs[i].party != party)
      continue;
    forEachScalar(*whole.parts[i], whole.cellOffset(i), sizes, [&](int64_t cell, const Type &type) {
      for (int64_t bit = 0; bit < type.bits; ++bit)
        if (*next++ != 0)
          mpz_setbit(input[cell].get_mpz_t(), bit);
      input[cell] = wrap(input[cell], type);
    });
  }
}

Outputs writeOutputs(const frontend::Program &program, std::span<const int64_t> sizes,
                     const Cells &result) {
  const Type &whole = *program.entry->variables[Function::kResult].type;
  Outputs outputs;
  for (size_t i = 0; i < program.outputs.size(); ++i) {
    SecretBits &bits = program.outputs[i].party == plan::Party::Alice ? outputs.alice : outputs.bob;
    forEachScalar(*whole.parts[i], whole.cellOffset(i), sizes, [&](int64_t cell, const Type &type) {
      for (int64_t bit = 0; bit < type.bits; ++bit)
        bits.push_back(mpz_tstbit(result[cell].get_mpz_t(), bit));
    });
  }
  return outputs;
}

} // namespace wavegate::interpreter
