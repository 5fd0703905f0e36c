// The known answers for gates and conversions, which start from the first COTs of a toy session.
#pragma once

#include "runtime/support/hex.h"
#include "test/unit/garble/gate_model.h"
#include "test/unit/ot/dealt_party.h"
#include "test/unit/ot/memory_link.h"
#include "test/unit/test_data.h"

#include <nlohmann/json.hpp>

#include <fstream>

namespace wavegate::test {

/// Null without the test data.
inline nlohmann::json gateVectors() {
  const auto path = testData("reference/sharing_vectors.json");
  return path ? nlohmann::json::parse(std::ifstream(*path))["gates"] : nlohmann::json();
}

struct FirstCots {
  ot::Products products;
  std::array<Block, ot::kCotsPerWord> cots;
};

/// The sender's, and then the receiver's: the same 64 COTs, hashed and as they are.
inline std::array<FirstCots, 2> firstToyCots() {
  constexpr ot::ParameterSet kToy = {12, 5, 4};
  std::array<FirstCots, 2> sides{};
  MemoryLink link;
  const auto best = device::cpu::usableInstructionSets().back();
  dealtParty(link.garbler, true, best, {kToy, kToy}).make({}, sides[0].cots);
  dealtParty(link.evaluator, false, best, {kToy, kToy}).make({}, sides[1].cots);
  for (uint64_t i = 0; i < ot::kCotsPerWord; ++i) {
    const auto bitOf = [i](Block cot) {
      return uint64_t{modelHash(dealtKeys(true).productSalt, cot, i).colour()} << i;
    };
    sides[0].products.masks |= bitOf(sides[0].cots[i]);
    sides[0].products.factors |= bitOf(sides[0].cots[i]) ^ bitOf(sides[0].cots[i] ^ dealtOffset());
    sides[1].products.masks |= bitOf(sides[1].cots[i]);
    sides[1].products.factors |= uint64_t{sides[1].cots[i].colour()} << i;
  }
  return sides;
}

} // namespace wavegate::test
