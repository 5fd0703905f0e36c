// From the text of options to the things that they name.
#pragma once

#include "tools/wavegate/commands.h"
#include "tools/wavegate/driver/options.h"
#include "tools/wavegate/driver/party.h"
#include "tools/wavegate/driver/route.h"

namespace wavegate::command {

/// Where the standard library is. The build tree has the layout of an installed one.
[[nodiscard]] std::filesystem::path libraryFolder();

[[nodiscard]] driver::TaskOptions taskOptions(const RunArguments &arguments);
/// Each party's back end. Fails with Fault::Usage if --device is wrong.
[[nodiscard]] plan::ByParty<garble::DeviceOptions> backEndOptions(const RunArguments &arguments);

[[nodiscard]] driver::SourceOptions sourceOptions(const SourceArguments &arguments);
[[nodiscard]] std::shared_ptr<driver::Source> loadSource(const SourceArguments &arguments);
/// Null if a prepared run names no SOURCE.
[[nodiscard]] std::shared_ptr<driver::Source> loadSource(const RunArguments &arguments);

/// Of --as. It prints the port that it listens on, if that was left open.
[[nodiscard]] driver::Route routeOf(const RunArguments &arguments);

/// Fails with Fault::Usage if more than one of the files is "-".
void requireOneStandardInput(std::initializer_list<std::optional<std::string>> paths);
/// Fails with Fault::Usage if the party has an input and no file is named.
void requireInput(driver::Source &source, plan::Party party, const InputArguments &input);
/// The same for both.
void requireInputs(driver::Source &source, const plan::ByParty<InputArguments> &inputs);
[[nodiscard]] values::Document loadInput(const InputArguments &input);
/// Does requireInput() and loadInput().
[[nodiscard]] driver::InputReader inputReader(plan::Party party, const InputArguments &input);

} // namespace wavegate::command
