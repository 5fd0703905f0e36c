// The work of each call. wavegate/_calls.py knows the events that they post.
#pragma once

#include "tools/python/core/call.h"
#include "tools/python/core/requests.h"

namespace wavegate::python {

/// Posts the plan's digest, and sets the call's plan.
void compile(Call &call, const Arguments &arguments, const bool &isShallow);
void savePlan(Call &call, const Plan &plan, const std::filesystem::path &folder);
/// Posts the JSON, and then the text.
void inspect(Call &call, const Arguments &arguments, const bool &showsStages);
void renderPage(Call &call, const Arguments &arguments);

/// Runs one party, both if the arguments are local, or else a simulation. A batch posts its results
/// as "lines" of JSON. The last event is the object of --json.
void run(Call &call, const Arguments &arguments);
/// One rank of an MPI job, whose results go to the rank that keeps them. It posts the "digest" of
/// its records and waits for Call::answer(); later come the peer's token as "met", and "lines" in
/// the batch's format.
void runRank(Call &call, const Arguments &arguments, const std::pair<uint32_t, uint32_t> &rank);

/// Plays one party, or both if the arguments are local. It posts the object of --json.
void intersect(Call &call, const Arguments &arguments);

void keygen(Call &call, const std::filesystem::path &path);
/// Posts the CPU's instruction set, the GPU's name or nothing, and why no GPU is usable or nothing.
void findBackEnds(Call &call);

} // namespace wavegate::python
