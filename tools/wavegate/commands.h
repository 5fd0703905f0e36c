// The subcommands, with their options as plain data. Each fails with an Error.
#pragma once

#include "tools/wavegate/options.h"

namespace wavegate::command {

struct CompileArguments {
  SourceArguments source;
  std::string emit = "plan";
  std::optional<std::string> dumpAfter;
  bool revealsOutputs = false; ///< Consents to a format in which both parties get every output.
  bool isShallow = false;
  std::optional<std::string> output;

  [[nodiscard]] plan::Goal goal() const { return isShallow ? plan::Goal::Depth : plan::Goal::Size; }
};

struct InspectArguments : RunArguments {
  std::optional<std::string> html;
  bool showsStages = false;
};

/// With no source, it measures the library's own workloads.
struct BenchArguments : RunArguments {
  std::optional<std::string> instructionSet;
};

/// Where the standard library is. The build tree has the layout of an installed one.
[[nodiscard]] std::filesystem::path libraryFolder();
[[nodiscard]] std::shared_ptr<session::Source> loadSource(const SourceArguments &arguments);
/// Prints the port, if the system chose one to listen on.
[[nodiscard]] session::Route openRoute(const RunArguments &arguments);

void compile(const CompileArguments &arguments);
void inspect(const InspectArguments &arguments);
void simulate(const RunArguments &arguments);
/// With --local, each party gets a process of its own; so call it before any thread starts.
void run(const RunArguments &arguments);
void intersect(const RunArguments &arguments);
void runBench(const BenchArguments &arguments);
void printVersion();
/// Adds the subcommands of `authority`, which run themselves.
void addAuthority(CLI::App &app);

} // namespace wavegate::command
