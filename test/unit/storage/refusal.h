#pragma once

#include "runtime/support/error.h"

#include <gmock/gmock.h>

namespace wavegate::storage {

/// Matches a function that fails with these words.
inline auto refusesWith(const std::string &words) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(words));
}

} // namespace wavegate::storage
