#pragma once

#include "test/unit/transport/loopback.h"

namespace wavegate::test {

using Failures = std::array<std::string, 2>;

inline Failures failuresOf(const std::function<void()> &alice, const std::function<void()> &bob) {
  Failures failures;
  together([&] { failures[0] = failureOf(alice); }, [&] { failures[1] = failureOf(bob); });
  return failures;
}

} // namespace wavegate::test
