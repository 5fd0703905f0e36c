// Each party gets a process of its own, and this one only watches them. So it can always end both,
// and their GPU contexts close at the same time.
#pragma once

#include "tools/wavegate/child.h"
#include "tools/wavegate/observer.h"

namespace wavegate::command {

/// What a party's process is given.
struct Seat {
  plan::Party role;
  const Child::Note &send;
  bool &isGreeting;

  /// Alice prints what comes before the run, and Bob its progress.
  [[nodiscard]] Shows shows() const {
    const bool isAlice = role == plan::Party::Alice;
    return {.warnings = isAlice, .disclosure = isAlice, .progress = !isAlice};
  }

  template <typename Party>
  void greet(Party &party, transport::Link &link) const {
    isGreeting = true;
    party.greet(link);
    isGreeting = false;
  }
};

using Play = std::function<driver::PartyResult(const Seat &)>;
using Hear = std::function<void(plan::Party, std::string_view note)>;

/// Returns both results, or throws the root cause of their absence. Call it before any thread
/// starts.
[[nodiscard]] driver::Results playBoth(const Play &play, const Hear &hear = {});

} // namespace wavegate::command
