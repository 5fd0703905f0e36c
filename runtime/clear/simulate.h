#pragma once

#include "runtime/schedule/schedule.h"
#include "runtime/support/packed_bits.h"

#include <functional>

namespace wavegate::clear {

struct Outputs {
  SecretBits alice;
  SecretBits bob;
};

/// Appends to a party's input what it derives from that alone. Neither the time nor any address
/// depends on the input's value.
void appendDerived(const schedule::Schedule &schedule, plan::Party party, PackedBits &known,
                   unsigned threads);
/// Appends one of those bits for each of the party's Schedule::entryAddresses().
void appendEntries(const schedule::Schedule &schedule, plan::Party party, const PackedBits &known,
                   SecretBits &entries);
/// Both of those.
[[nodiscard]] SecretBits entryBits(const schedule::Schedule &schedule, plan::Party party,
                                   const SecretBits &input);

/// Runs a schedule on plain bits. The inputs must have the lengths that it expects. `progress`, if
/// given, is often told how many AND gates of Schedule::totals() are done; it may throw.
[[nodiscard]] plan::ByParty<PackedBits>
simulatePacked(const schedule::Schedule &schedule, plan::ByParty<PackedBits> inputs,
               const std::function<void(uint64_t andGates)> &progress, unsigned threads = 1);
/// The same, with a byte for each bit.
[[nodiscard]] Outputs simulate(const schedule::Schedule &schedule, const SecretBits &alice,
                               const SecretBits &bob,
                               const std::function<void(uint64_t andGates)> &progress = {});

} // namespace wavegate::clear
