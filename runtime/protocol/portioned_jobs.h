#pragma once

#include "runtime/protocol/protocol.h"

namespace wavegate::protocol {

/// Jobs as a player sees them: each portion of a large job is a job of its own, whose sizes are the
/// whole job's and then its number.
class PortionedJobs {
public:
  struct Place {
    size_t job; ///< Among the whole jobs.
    bool isFirst;
    bool isLast;
  };

  /// `whole` outlives this.
  PortionedJobs(const Jobs &whole, Protocol &protocol);
  PortionedJobs(const PortionedJobs &) = delete;
  PortionedJobs &operator=(const PortionedJobs &) = delete;

  /// With no inputs.
  [[nodiscard]] const Jobs &jobs() const { return jobs_; }
  [[nodiscard]] Place placeOf(size_t number) const;

private:
  struct Large {
    size_t job;
    size_t first; ///< The number of its first portion.
    std::vector<Sizes> portions;
  };

  /// The last that starts no later than this number, or null.
  [[nodiscard]] const Large *largeUpTo(size_t number) const;
  [[nodiscard]] const Sizes *portionAt(size_t number) const;

  std::vector<Large> large_;
  Jobs jobs_;
};

} // namespace wavegate::protocol
