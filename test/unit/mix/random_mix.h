#pragma once

#include "runtime/garble/cpu/engine.h"
#include "runtime/mix/border.h"
#include "runtime/mix/mixing.h"
#include "test/unit/share/both_parties.h"

namespace wavegate::test {

inline std::unique_ptr<garble::Engine> oneThreadEngine(const garble::Workload &work,
                                                       const garble::Keys &keys) {
  return garble::cpu::makeEngine(work, keys, {.threads = 1});
}

inline MakeProtocol dividing(const garble::Division &division,
                             const garble::EngineFactory &makeEngine = oneThreadEngine) {
  return [=](const plan::Plan &plan) {
    return mix::makeProtocol(plan, division, {{}, makeEngine}, &cpuChoice());
  };
}

/// With one garbler.
inline MakeProtocol mixing(plan::Party garbler, const std::set<size_t> &sharedStages,
                           const garble::EngineFactory &makeEngine = oneThreadEngine) {
  garble::Division division{sharedStages};
  division.turnGates[garbler == plan::Party::Bob] = 1 << 20;
  return dividing(division, makeEngine);
}

/// Stages to put on shares.
inline std::set<size_t> randomMix(const plan::Plan &plan, std::mt19937 &random) {
  std::set<size_t> stages;
  for (size_t first = 0; first < plan.stages.size(); first += wavefrontOf(plan, first).size()) {
    const std::vector<mix::StageRange> ways = mix::waysToShare(plan, first);
    if (const size_t way = random() % (ways.size() + 1); way < ways.size())
      for (size_t i = 0; i < ways[way].count; ++i)
        stages.insert(first + i);
  }
  return stages;
}

} // namespace wavegate::test
