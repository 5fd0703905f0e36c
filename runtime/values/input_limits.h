#pragma once

#include <cstddef>
#include <cstdint>

namespace wavegate::values {

/// Of a file, both as stored and as inflated. A human chromosome fits.
constexpr size_t kMaxFileBytes = size_t{256} << 20;
/// It is held twice while it is converted.
constexpr size_t kMaxUtf16Bytes = size_t{64} << 20;

/// Parsing takes several times the memory of the text, so JSON has tighter limits.
constexpr size_t kMaxJsonBytes = size_t{64} << 20;
constexpr size_t kMaxJsonValues = 10'000'000;
constexpr size_t kMaxJsonDepth = 256;

/// CSV and TSV have the first two of those limits, and this one.
constexpr size_t kMaxColumns = 1 << 20;

/// Of one party, for a run on each.
constexpr size_t kMaxRecords = 1 << 22;

/// Of one party's input. Each bit takes a byte here.
constexpr int64_t kMaxInputBits = int64_t{1} << 31;

} // namespace wavegate::values
