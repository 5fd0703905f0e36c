#pragma once

#include "runtime/support/files.h"
#include "runtime/support/hex.h"
#include "test/unit/test_data.h"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared.
/// Declares `name` as a file of known answers, or skips the test.
#define WAVEGATE_KNOWN_ANSWERS(name, file)                                                         \
  const auto name##Path = wavegate::test::testData("data/curves/" file);                           \
  if (!name##Path)                                                                                 \
    GTEST_SKIP() << "WAVEGATE_TEST_DATA is not set";                                               \
  const auto name = nlohmann::json::parse(wavegate::readFile(*name##Path, 1 << 24))
// NOLINTEND(bugprone-macro-parentheses)

namespace wavegate::curves::test {

inline std::vector<std::byte> bytesOfHex(const std::string &hex) {
  std::vector<std::byte> bytes(hex.size() / 2);
  EXPECT_EQ(sodium_hex2bin(reinterpret_cast<uint8_t *>(bytes.data()), bytes.size(), hex.data(),
                           hex.size(), nullptr, nullptr, nullptr),
            0);
  return bytes;
}

/// The bytes as a scalar takes them.
inline std::array<uint8_t, 32> scalarBytes(const std::string &hex) {
  std::array<uint8_t, 32> bytes{};
  std::ranges::copy(bytesOfHex(hex), as_writable_bytes(std::span(bytes)).begin());
  return bytes;
}

template <typename Plain>
std::string hexOfValue(const Plain &value) {
  return hexOf(as_bytes(std::span(&value, 1)));
}

} // namespace wavegate::curves::test
