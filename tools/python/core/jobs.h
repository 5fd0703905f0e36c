// The work of each call. Results are posted as "result" events, with JSON as the command prints it.
#pragma once

#include "tools/python/core/requests.h"

namespace wavegate::python {

/// Sets the call's plan, and posts its digest.
void compile(Call &call, const ProgramRequest &program);
void savePlan(Call &call, const Plan &plan, const std::filesystem::path &folder);
/// Posts the JSON, and then the text.
void inspect(Call &call, const ProgramRequest &program);
void renderPage(Call &call, const ProgramRequest &program);
void simulate(Call &call, const ProgramRequest &program, const InputRequest &alice,
              const InputRequest &bob, const std::vector<std::string> &grids);
/// Each party has a thread.
void runLocal(Call &call, const ProgramRequest &program, const InputRequest &alice,
              const InputRequest &bob, const RunRequest &run);
void runAs(Call &call, const ProgramRequest &program, const std::string &role,
           const InputRequest &input, const LinkRequest &link, const RunRequest &run);
/// Posts the fingerprint.
void keygen(Call &call, const std::filesystem::path &path);
/// Posts the instruction set, the GPU's name, and why there is none. One of the last two is empty.
void findBackEnds(Call &call);

} // namespace wavegate::python
