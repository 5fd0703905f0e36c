// Both parties of real runs, in one process, where a test can watch their secrets.
#pragma once

#include "runtime/garble/cpu/engine.h"
#include "runtime/garble/garbling.h"
#include "test/unit/plan/scratch_folder.h"
#include "test/unit/secrets/taps.h"
#include "test/unit/secrets/traces.h"
#include "test/unit/transport/loopback.h"

#include <atomic>

namespace wavegate::test {

/// What becomes of the runtime's calls for random bytes.
struct RandomSource {
  std::atomic<int64_t> calls = 0;
  std::atomic<int64_t> failsAt = -1;
  std::atomic<bool> isTainted = false; ///< valgrind takes the bytes for undefined.
};
extern RandomSource randomSource;

class TwoParties : public InScratchFolder {
protected:
  /// The last four are divided. On shares is the recurrence, or else the stage after it; in plain
  /// turns, only what is handed over.
  enum class Kind {
    Whole,
    CrossSlice,
    Prepared,
    Batch,
    SharedBatch,
    SharesFirst,
    SharesLast,
    Turns,
    SharesThenTurns
  };
  static constexpr std::array kKindsOnShares = {
      Kind::SharedBatch, Kind::SharesFirst, Kind::SharesLast, Kind::Turns, Kind::SharesThenTurns};
  static constexpr std::array kKinds = {Kind::Whole, Kind::CrossSlice, Kind::Prepared, Kind::Batch};

  struct Outcome {
    SecretBits output;
    std::optional<Error> failure;
  };
  using Outcomes = std::array<Outcome, 2>;

  /// A recurrence, after some work that each party does alone.
  TwoParties();

  Outcomes run(Kind kind);
  void expectRightOutputs(const Outcomes &outcomes) const;
  /// Has run() note the offset, the label key, and the labels of the inputs and outputs; and on
  /// shares, the COTs, the products and the triples.
  void trace(Traces &traces);

  std::function<std::unique_ptr<garble::Engine>(const garble::Workload &, const garble::Keys &)>
      makeEngine = [](const garble::Workload &work, const garble::Keys &keys) {
        return garble::cpu::makeEngine(work, keys, {.threads = 2});
      };
  /// These are shown each secret before the runtime uses it.
  std::function<void(const garble::Keys &)> onKeys = [](const garble::Keys &) {};
  std::function<void(std::span<const Block>)> onLabels = [](std::span<const Block>) {};
  /// Of those, the labels for 0 that a garbler's engine is given; it is called first.
  std::function<void(std::span<const Block>)> onZeros = [](std::span<const Block>) {};
  std::function<void(std::span<const std::byte>)> onInput = [](std::span<const std::byte>) {};
  std::function<void(std::span<const Block>)> onStored = [](std::span<const Block>) {};
  /// Called before each chunk of gates.
  std::function<void()> onChunk = [] {};
  Taps taps;
  std::vector<int64_t> sizes = {9, 7};

private:
  SecretBits play(transport::Link &link, plan::Party party, Kind kind,
                  const schedule::Schedule &schedule);

  Loopback loopback_;
  plan::Plan plan_;
  std::array<SecretBits, 2> expected_;
  unsigned runs_ = 0;
};

} // namespace wavegate::test
