// Both ends run in this process, on threads of their own, with TLS over loopback between them.
// Each function fails with Fault::Machine if what arrives is wrong.
#pragma once

namespace wavegate::bench {

/// Correlated oblivious transfers a second, after the base transfers.
[[nodiscard]] double timeObliviousTransfer();

struct LinkRate {
  unsigned streams = 0;
  double bytesPerSecond = 0;
};

/// Of a table stream. For 0 `streams` it takes as many as a long run would.
[[nodiscard]] LinkRate timeLink(unsigned streams);

} // namespace wavegate::bench
