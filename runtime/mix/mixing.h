// A protocol for each stage: some are on shares, and the rest are garbled.
#pragma once

#include "runtime/garble/garbling.h"

namespace wavegate::mix {

/// `sharedStages` is as a Border takes it. `garbling` is for a live run with no tiles. `plan` has
/// passed plan::verify(), and outlives the result; `device` makes the triples, once the protocol
/// plays.
[[nodiscard]] std::unique_ptr<protocol::Protocol> makeProtocol(const plan::Plan &plan,
                                                               const std::set<size_t> &sharedStages,
                                                               garble::Options garbling,
                                                               const device::Choice *device);

/// Gives the stages that are best put on shares in a setting; or none, unless others are then left
/// that are best garbled.
using StagePicker = std::function<std::set<size_t>(const protocol::Setting &)>;

/// A mixed run takes its jobs one at a time, so the largest speaks for all. The plan outlives the
/// result.
[[nodiscard]] StagePicker makeStagePicker(const plan::Plan &plan, const protocol::Jobs &jobs);

} // namespace wavegate::mix
