#pragma once

#include "runtime/garble/engine.h"
#include "runtime/protocol/stats.h"

namespace wavegate::garble {

constexpr Moment kEndOfJob{UINT64_MAX, 0};

/// Another protocol, which computes the stages that a Scheme leaves out, one job at a time.
class Partner {
public:
  virtual ~Partner() = default;

  /// A job is coming, with this party's entry bits. It may run beside catchUp() for the job before.
  virtual void open(std::shared_ptr<const schedule::Schedule> schedule,
                    const SecretBits &entries) = 0;
  /// Reads from the engine what the left-out stages need up to this moment of the current job, and
  /// writes the labels of their results. The engine has finished all that comes before.
  virtual void catchUp(Moment moment, Engine &engine) = 0;
  /// Adds its own work, before the last message of the run.
  virtual void finish(protocol::Work &work) = 0;
};

} // namespace wavegate::garble
