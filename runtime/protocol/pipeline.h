#pragma once

#include "runtime/protocol/run.h"
#include "runtime/transport/stream.h"

#include <chrono>

namespace wavegate::protocol {

/// Adds the time until its destruction to a number of seconds.
class Stopwatch {
public:
  explicit Stopwatch(double &seconds) : seconds_(seconds) {}
  Stopwatch(const Stopwatch &) = delete;
  Stopwatch &operator=(const Stopwatch &) = delete;
  ~Stopwatch() { seconds_ += std::chrono::duration<double>(Clock::now() - start_).count(); }

private:
  using Clock = std::chrono::steady_clock;
  double &seconds_;
  Clock::time_point start_ = Clock::now();
};

/// Moves a run's batches through an engine's ring of buffers and the table stream. Batch k uses
/// buffer k mod the ring's size. After a failure the stream may still hold buffers, so it must be
/// destroyed before the engine.
struct Pipeline {
  const transport::Link &link;
  transport::Stream &stream;
  engine::Engine &engine;
  schedule::BatchStream &batches;
  uint64_t tableBytes; ///< Of all batches together.
  const Progress &progress;
  RunSeconds &seconds; ///< Gets the two waiting times.
  Work &work;

  /// Returns when every batch is garbled and the system has taken its tables.
  void garble() const;
  /// Returns when every batch is evaluated.
  void evaluate() const;
};

} // namespace wavegate::protocol
