// Both roles' engines in one thread, with no link between them.
#pragma once

#include "runtime/clear/simulate.h"
#include "runtime/crypto/delta.h"
#include "runtime/crypto/random.h"
#include "runtime/garble/cpu/engine.h"
#include "runtime/garble/job_group.h"

#include <gtest/gtest.h>

namespace wavegate::test {

inline std::unique_ptr<garble::Engine> makeCpuEngine(const garble::Workload &work,
                                                     const garble::Keys &keys) {
  return garble::cpu::makeEngine(work, keys, {.threads = 1});
}

/// Runs each step's strips backwards, so that one whose strips depend on their order goes wrong.
inline void reverseSteps(garble::Chunk &chunk) {
  for (const garble::Step &step : chunk.steps) {
    const std::span strips = std::span(chunk.strips).subspan(step.firstStrip, step.stripCount);
    std::ranges::reverse(strips);
    uint32_t bundles = 0;
    for (garble::Strip &strip : strips)
      strip.firstBundle = std::exchange(bundles, bundles + strip.bundleCount());
  }
}

/// `entries` has each party's entry bits of all jobs. Returns the outputs of all jobs.
inline clear::Outputs runGarbled(const garble::JobGroup &group,
                                 const plan::ByParty<SecretBits> &entries,
                                 const garble::EngineFactory &makeEngine = makeCpuEngine,
                                 uint64_t maxRows = UINT64_MAX) {
  garble::Workload work = group[0].workload();
  work.memoryLabels = group.memoryLabels();
  work.totals.tableBytes = group.tableBytes();
  const crypto::Delta delta;
  const Block salt = crypto::randomBlock();
  const Block labelKey = crypto::randomBlock();
  const auto garbler = makeEngine(work, {salt, &delta, &labelKey});
  const auto evaluator = makeEngine(work, {salt, nullptr});
  for (const plan::Party party : plan::kParties) {
    const SecretBits &bits = entries[party];
    SecretVector<Block> labels = crypto::randomLabels(bits.size());
    for (size_t i = 0; i < bits.size(); ++i)
      labels[i] = labels[i].withColour(party == group[0].scheme().garbler ? bits[i] : 0);
    garbler->writeLabels(group.entryAddresses(party), labels);
    for (size_t i = 0; i < bits.size(); ++i)
      labels[i] = delta.encode(labels[i], bits[i]);
    evaluator->writeLabels(group.entryAddresses(party), labels);
  }
  const auto run = [](garble::Engine &engine, garble::Chunk &chunk) {
    reverseSteps(chunk);
    engine.start(chunk, 0);
    engine.finish(0);
  };
  maxRows = std::min<uint64_t>(maxRows, garbler->buffer(0).size());
  const auto garblers = group.chunks(maxRows, garble::Role::Garbler);
  const auto evaluators = group.chunks(maxRows, garble::Role::Evaluator);
  for (garble::Chunk chunk; garblers->next(chunk);) {
    run(*garbler, chunk);
    std::copy_n(garbler->buffer(0).begin(), chunk.rows, evaluator->buffer(0).begin());
    EXPECT_TRUE(evaluators->next(chunk));
    run(*evaluator, chunk);
  }
  const auto decode = [&](plan::Party party) {
    const std::vector<uint32_t> addresses = group.outputAddresses(party);
    std::vector<Block> zeros(addresses.size());
    std::vector<Block> actual(addresses.size());
    garbler->readLabels(addresses, zeros);
    evaluator->readLabels(addresses, actual);
    // 2 stands for a label that is neither of its wire's.
    SecretBits bits;
    for (size_t i = 0; i < zeros.size(); ++i)
      bits.push_back(delta.decode(zeros[i], actual[i]).value_or(2));
    return bits;
  };
  return {decode(plan::Party::Alice), decode(plan::Party::Bob)};
}

/// One job, from the parties' inputs.
inline clear::Outputs runGarbled(const std::shared_ptr<const garble::GarbledJob> &job,
                                 const SecretBits &alice, const SecretBits &bob,
                                 const garble::EngineFactory &makeEngine = makeCpuEngine,
                                 uint64_t maxRows = UINT64_MAX) {
  garble::JobGroup group(0, garble::Order::SideBySide);
  group.add(job);
  return runGarbled(group,
                    {clear::entryBits(job->schedule(), plan::Party::Alice, alice),
                     clear::entryBits(job->schedule(), plan::Party::Bob, bob)},
                    makeEngine, maxRows);
}

} // namespace wavegate::test
