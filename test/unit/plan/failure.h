#pragma once

#include "runtime/support/error.h"

#include <gmock/gmock.h>

#include <functional>

namespace wavegate::test {

/// Checks that `action` fails with an Error whose message has `words`.
inline void expectFailure(const std::function<void()> &action, const std::string &words,
                          Fault fault = Fault::Input) {
  try {
    action();
    ADD_FAILURE() << "expected a failure that says: " << words;
  } catch (const Error &error) {
    EXPECT_THAT(error.what(), testing::HasSubstr(words));
    EXPECT_EQ(error.fault(), fault) << error.what();
  }
}

} // namespace wavegate::test
