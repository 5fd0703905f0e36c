#pragma once

#include "runtime/garble/garbled_job.h"

namespace wavegate::bench {

struct GateTimes {
  uint64_t andGates = 0;
  double garbleSeconds = 0;
  double evaluateSeconds = 0;
};

/// Garbles and evaluates a job on random inputs, a chunk at a time with no link between, and
/// times only the engines. A GPU keeps the tables in its own memory. Of three runs, each with
/// fresh keys, each time is the median. Fails with Fault::Machine unless every output label is that
/// of the value computed in the clear.
[[nodiscard]] GateTimes timeGates(const garble::GarbledJob &job,
                                  const garble::EngineFactory &makeEngine);

/// Items a second that are hashed to ristretto255, multiplied and encoded, from the host's memory
/// and back.
[[nodiscard]] double timeMultiplications(const std::string &device, unsigned threads);

/// Pairings a second in each kind of group, with their final powers and the checks of their points,
/// from the host's memory and back.
[[nodiscard]] std::vector<std::pair<const char *, double>> timePairings(const std::string &device,
                                                                        unsigned threads);

// Below, both ends run in this process, on threads of their own, with TLS over loopback.
// Each function fails with Fault::Machine if what arrives is wrong.

/// Correlated oblivious transfers a second, after the base transfers.
[[nodiscard]] double timeObliviousTransfer();

/// Silent COTs a second, each hashed to a product, for the slower of two parties that take turns
/// on the device. A triple takes two.
[[nodiscard]] double timeSilentTransfer(const std::string &device, unsigned threads);

struct LinkRate {
  unsigned streams = 0;
  double bytesPerSecond = 0;
};

/// Of a table stream. For 0 `streams` it takes as many as a long run would.
[[nodiscard]] LinkRate timeLink(unsigned streams);

} // namespace wavegate::bench
