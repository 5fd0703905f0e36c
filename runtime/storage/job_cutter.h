#pragma once

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <span>

namespace wavegate::storage {

/// Follows the table rows of equal jobs, which arrive in buffers of any length.
class JobCutter {
public:
  explicit JobCutter(uint64_t rowsOfAJob = 0) : rowsOfAJob_(rowsOfAJob) {}

  /// Calls `take(piece, job, endsJob)` for each job's part of the next rows. Jobs count from 0.
  template <typename Row, typename Take>
  void cut(std::span<Row> rows, Take take) {
    assert(rows.empty() || rowsOfAJob_ != 0);
    while (!rows.empty()) {
      const size_t job = row_ / rowsOfAJob_;
      const size_t count = std::min(rows.size(), rowsOfAJob_ - row_ % rowsOfAJob_);
      row_ += count;
      take(rows.first(count), job, row_ % rowsOfAJob_ == 0);
      rows = rows.subspan(count);
    }
  }

private:
  uint64_t rowsOfAJob_;
  uint64_t row_ = 0;
};

} // namespace wavegate::storage
