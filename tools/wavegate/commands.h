// The subcommands, with their options as plain data. Each fails with an Error.
#pragma once

#include "runtime/plan/party.h"
#include "runtime/values/input.h"

#include <optional>

namespace wavegate::command {

struct SourceArguments {
  std::string path;
  std::vector<std::string> defines; ///< NAME=VALUE.
  std::vector<std::string> maxima;  ///< Likewise.
  unsigned optimisation = 1;
  bool fairplay = false;
  std::string schedule = "wavefront";
  std::optional<uint32_t> tile;
};

struct InputArguments {
  std::string flag; ///< That names the file, for messages.
  std::optional<std::string> path;
  values::InputOptions options;
};

struct EachArguments {
  bool isWanted = false;
  std::optional<std::string> format;
  std::optional<std::string> output;
  bool resumes = false;
};

struct CompileArguments {
  SourceArguments source;
  std::string emit = "plan";
  std::optional<std::string> dumpedPass;
  bool revealsOutputs = false; ///< Consents to a format in which both parties get every output.
  std::optional<std::string> output;
};

struct InspectArguments {
  SourceArguments source;
  std::optional<std::string> html;
  bool json = false;
};

struct SimulateArguments {
  SourceArguments source;
  plan::ByParty<InputArguments> inputs;
  std::vector<std::string> grids;
  EachArguments each;
  bool json = false;
};

struct RunArguments {
  SourceArguments source;
  bool json = false;
  std::string device = "auto";
  unsigned threads = 0;
  unsigned streams = 0;
  double timeout = 60;
  std::optional<std::string> prepare; ///< A folder, as is the next.
  std::optional<std::string> prepared;
  EachArguments each;

  bool local = false;
  plan::ByParty<InputArguments> inputs;

  std::string role;
  InputArguments input;
  std::string key;
  std::string peer;
  uint32_t peerRecords = 1;
  std::optional<std::string> listen;
  std::optional<std::string> connect;
};

struct BenchArguments {
  SourceArguments source; ///< With no path, the library's own workloads.
  bool json = false;
  std::string device = "auto";
  unsigned threads = 0;
  unsigned streams = 0;
  std::optional<std::string> instructionSet;
};

void compile(const CompileArguments &arguments);
void inspect(const InspectArguments &arguments);
void simulate(const SimulateArguments &arguments);
/// Runs one party against a peer elsewhere.
void runAs(const RunArguments &arguments);
/// Runs both parties, each in a process of its own. Call it before any thread starts.
void runLocal(const RunArguments &arguments);
/// Those three with --each.
void simulateEach(const SimulateArguments &arguments);
void runEachAs(const RunArguments &arguments);
void runEachLocal(const RunArguments &arguments);
void runBench(const BenchArguments &arguments);
void keygen(const std::string &path);
void printVersion();

} // namespace wavegate::command
