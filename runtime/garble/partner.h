#pragma once

#include "runtime/garble/engine.h"

namespace wavegate::garble {

/// Comes after every stretch of a job.
constexpr uint64_t kEndOfJob = UINT64_MAX;

/// Moves bits into and out of one garbling of a divided run.
class Partner {
public:
  virtual ~Partner() = default;

  /// Hears of the garbler's offset, or of null on the evaluator's side, once the starts are
  /// exchanged. It lasts as long as the player.
  virtual void start(const crypto::Delta *delta) = 0;
  /// Reads from the engine what is needed elsewhere before this stretch of the current job, and
  /// writes the labels that the stretch needs. The engine has finished all that comes before.
  virtual void catchUp(uint64_t stretch, Engine &engine) = 0;
};

} // namespace wavegate::garble
