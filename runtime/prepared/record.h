#pragma once

#include "runtime/plan/type.h"

#include <filesystem>
#include <string>

namespace wavegate::prepared {

/// Covers the files, and also the order and numbering of the gates that a plan gives.
constexpr int kFormatVersion = 1;

/// What is public about one party's side of a preparation.
struct Record {
  plan::Party party = plan::Party::Alice;
  std::string id;           ///< In hexadecimal, as are the digests; the same on both sides.
  std::string sourceDigest; ///< Empty unless the source was a program.
  std::string planDigest;
  plan::SizeValues sizes; ///< With the constants that were overridden.
  uint32_t tileSlices = 0;
  uint64_t tableBytes = 0;
  uint64_t secretBlocks = 0;
  std::string tableChecksum; ///< Bob's alone.
};

[[nodiscard]] std::string formatRecord(const Record &record);
/// Fails with Fault::Input, naming `file`, if the text is malformed or of a newer format.
[[nodiscard]] Record parseRecord(const std::string &text, const std::filesystem::path &file);

} // namespace wavegate::prepared
