#pragma once

#include "runtime/garble/cpu/engine.h"
#include "runtime/garble/garbling.h"

namespace wavegate::test {

/// One party of a run, by default garbled, whose jobs all have the same sizes and the same input.
struct OneParty {
  void play(transport::Link &link, const protocol::Agreement &agreement, const plan::Plan &plan) {
    protocol::Jobs all{jobs, [this](size_t) -> const protocol::Sizes & { return sizes; }};
    all.mostInAGroup = mostInAGroup;
    if (options.draft == nullptr) {
      all.inputOf = [this](size_t) { return PackedBits(input); };
      all.deliver = [this](size_t, std::span<const PackedBits> outputs) {
        output = outputs.back().unpacked();
      };
    }
    stats = protocol::run(link, agreement, *makeProtocol(plan, options), all, progress);
  }

  protocol::Sizes sizes;
  SecretBits input;
  size_t jobs = 1;
  uint32_t mostInAGroup = 4096;
  garble::Options options{.makeEngine = [](const garble::Workload &work, const garble::Keys &keys) {
    return garble::cpu::makeEngine(work, keys, {.threads = 1});
  }};
  std::function<std::unique_ptr<protocol::Protocol>(const plan::Plan &, const garble::Options &)>
      makeProtocol = garble::makeProtocol;
  protocol::Progress progress = [](uint64_t, uint64_t) {};

  SecretBits output; ///< Of the last job.
  protocol::RunStats stats;
};

} // namespace wavegate::test
