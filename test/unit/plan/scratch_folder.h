#pragma once

#include "runtime/support/files.h"

#include <gtest/gtest.h>

#include <cstdlib>

namespace wavegate::test {

/// A test with an empty folder of its own.
class InScratchFolder : public testing::Test {
protected:
  void SetUp() override {
    std::string name = testing::TempDir() + "wavegate-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    scratch = name;
  }
  void TearDown() override { std::filesystem::remove_all(scratch); }

  static std::string textOf(const std::filesystem::path &path) { return readFile(path, 1 << 24); }

  std::filesystem::path scratch;
};

/// `text` as a Windows editor might save it: with a byte-order mark, CRLF, and spaces and a blank
/// line after each line.
inline std::string windowsText(std::string_view text, bool utf16) {
  std::string result = utf16 ? "\xff\xfe" : "\xef\xbb\xbf";
  for (const char &original : text) {
    for (const char c : original == '\n' ? " \t\r\n\r\n" : std::string_view(&original, 1)) {
      result += c;
      result.append(utf16 ? 1 : 0, '\0');
    }
  }
  return result;
}

} // namespace wavegate::test
