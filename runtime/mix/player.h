// One party of a divided run: up to two garblings, and a conductor between them.
#pragma once

#include "runtime/garble/garbling.h"
#include "runtime/mix/figures.h"

namespace wavegate::mix {

/// The first message. Each garbling then has a start of its own.
struct DividedStart {
  std::array<uint8_t, 16> random;
  protocol::SessionId division; ///< A hash, which must be equal.
};

[[nodiscard]] protocol::SessionId hashOf(const garble::Division &division);

/// A plan with its division, at many sizes. One thread at a time may use it.
struct DividedJobs {
  /// `plan` outlives this.
  DividedJobs(const plan::Plan &plan, const garble::Division &given, garble::Options options,
              const device::Choice *choice);

  /// Each party that garbles has a cache and options of its own.
  struct Garbling {
    garble::JobCache cache;
    garble::Options options;
  };

  [[nodiscard]] garble::JobCache &anyCache() {
    return (garblings.alice ? garblings.alice : garblings.bob)->cache;
  }
  /// The jobs of each garbling, in rising order. Both have those that are cut.
  [[nodiscard]] plan::ByParty<std::vector<size_t>> assign(const protocol::Jobs &jobs);
  /// What a job has on shares.
  [[nodiscard]] const SharedPart &sharedAt(const protocol::Sizes &sizes);

  const garble::Division division;
  const Border border;
  const device::Choice *const device;
  plan::ByParty<std::optional<Garbling>> garblings;
  share::JobCache shares; ///< For its code alone.
  std::map<protocol::Sizes, SharedPart> sharedParts;
};

/// Some of the jobs, with no inputs. The arguments outlive the result.
[[nodiscard]] protocol::Jobs someOf(const protocol::Jobs &jobs, const std::vector<size_t> &numbers);

/// `jobs` outlives the result.
[[nodiscard]] std::unique_ptr<protocol::Player> makePlayer(const protocol::Run &run,
                                                           DividedJobs &jobs);

} // namespace wavegate::mix
