// A run in two parts: the tables travel before the inputs exist. Both functions treat failures as
// runParty() does, and need a schedule for garble::Garbling::BeforeInputs.
#pragma once

#include "runtime/prepared/draft.h"
#include "runtime/prepared/preparation.h"
#include "runtime/protocol/run.h"

namespace wavegate::protocol {

/// Does the oblivious transfers on random choices, moves the masked tables to Bob's disk, and
/// stores each side's secrets. `draft` has been described. Only Alice makes an engine.
[[nodiscard]] RunStats prepareParty(transport::Link &link, const Session &session,
                                    const garble::GarbledJob &job, prepared::Draft &draft,
                                    const EngineFactory &makeEngine,
                                    const RunOptions &options = {});

/// Spends a preparation on these inputs. Only Bob makes an engine.
[[nodiscard]] RunResult runPrepared(transport::Link &link, const Session &session,
                                    const garble::GarbledJob &job,
                                    prepared::Preparation &preparation, const SecretBits &input,
                                    const EngineFactory &makeEngine,
                                    const RunOptions &options = {});

} // namespace wavegate::protocol
