#pragma once

#include "runtime/plan/type.h"

#include <filesystem>
#include <string>

namespace wavegate::storage {

constexpr uint32_t kMaxPreparedPairs = 1 << 20;
/// Of the checksum of one job's tables.
constexpr size_t kChecksumDigits = 32;
constexpr size_t kMaxRecordBytes = kMaxPreparedPairs * kChecksumDigits + (1 << 20);

/// What is public about one party's side of a preparation, which stores a job for each pair.
struct Record {
  plan::Party party = plan::Party::Alice;
  plan::Party garbler = plan::Party::Alice;
  std::string id;           ///< In hexadecimal, as are the digests; the same on both sides.
  std::string sourceDigest; ///< Empty unless the source was a program.
  std::string planDigest;
  plan::SizeValues sizes; ///< With the constants that were overridden.
  uint32_t tileSlices = 0;
  uint64_t tableBytes = 0; ///< Of one job.
  uint32_t pairs = 1;      ///< With those that are spent.
  uint32_t firstPair = 0;  ///< The pairs before this one are spent.
  /// One block for all jobs, and then equally many for each job that is not spent.
  uint64_t secretBlocks = 0;
  std::string tableChecksum; ///< Of each job, one after another.
  bool hasAllInputs = false; ///< In version 1, an input that no joint stage reads has labels too.

  [[nodiscard]] bool hasTables() const { return party != garbler; }
};

[[nodiscard]] std::string formatRecord(const Record &record);
/// Fails with Fault::Input, naming `file`, if the text is malformed or of a newer format.
[[nodiscard]] Record parseRecord(const std::string &text, const std::filesystem::path &file);

} // namespace wavegate::storage
