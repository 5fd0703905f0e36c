// Divided runs: the parties garble in turns, or some stages are on shares, or both.
// docs/internals/divided-runs.md describes them.
#pragma once

#include "runtime/garble/garbling.h"
#include "runtime/mix/figures.h"

namespace wavegate::mix {

/// `garbling` is for a live run, and its scheme is ignored. `plan` has passed plan::verify(), and
/// outlives the result; `device` makes the triples, once the protocol plays. Fails with Fault::Peer
/// if the division does not suit the plan, since only a peer could have chosen it.
[[nodiscard]] std::unique_ptr<protocol::Protocol> makeProtocol(const plan::Plan &plan,
                                                               const garble::Division &division,
                                                               garble::Options garbling,
                                                               const device::Choice *device);

} // namespace wavegate::mix
