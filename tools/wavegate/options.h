// The options of a run, declared once for the command, wavegate-mpi and Python.
#pragma once

#include "runtime/garble/scheme.h"
#include "runtime/session/intersection.h"

namespace CLI {
class App;
class Option;
} // namespace CLI

namespace wavegate::command {

struct SourceArguments {
  std::string path;
  session::SourceOptions options;
  std::string schedule = "wavefront";
  std::optional<uint32_t> tile;
  std::optional<std::string> garbler;

  /// These fail with Fault::Usage if a word is wrong, or two do not go together.
  [[nodiscard]] garble::Scheme scheme() const;
  void setSecurity(const std::string &name);
};

struct InputArguments {
  std::optional<std::string> path;
  values::InputOptions options;
  std::vector<std::string> columns; ///< Of `intersect`.
};

struct SetArguments {
  std::vector<std::string> columns; ///< For a party that has none of its own.
  values::ItemRules rules;
  std::string reveal = "count";
  std::optional<std::string> to;
  std::optional<uint32_t> padTo;
  std::optional<uint32_t> peerItems;
};

/// Of `simulate`, `run` and `intersect`.
struct RunArguments {
  SourceArguments source;
  bool json = false;
  std::vector<std::string> grids;
  std::string protocol = "auto";
  std::optional<std::string> link;
  std::string device = "auto";
  unsigned threads = 0;
  unsigned streams = 0;
  double timeout = 60;

  bool each = false;
  std::optional<std::string> format;
  std::optional<std::string> output;
  bool resumes = false;
  uint32_t tests = 1;

  std::optional<std::string> prepare;
  std::optional<uint32_t> pairs;
  std::optional<std::string> prepared;

  bool local = false;
  plan::ByParty<InputArguments> inputs;

  std::optional<std::string> role;
  InputArguments input;
  std::string key;
  std::string peer;
  std::string credential;
  std::string peerRole;
  std::string revoked;
  uint32_t peerRecords = 1;
  uint32_t failedTests = 0;
  std::vector<std::string> listen; ///< Only wavegate-mpi takes several, as with `connect`.
  std::vector<std::string> connect;

  SetArguments sets;

  /// These fail with Fault::Usage if a word is wrong, or two options do not go together. The
  /// request has no source and no store yet.
  [[nodiscard]] session::Request request() const;
  [[nodiscard]] session::SetRequest setRequest() const;
  [[nodiscard]] plan::Party party() const;
  [[nodiscard]] storage::Format resultFormat() const;
  [[nodiscard]] const std::vector<std::string> &addresses() const;
  [[nodiscard]] session::RouteOptions route() const;
  /// Whether `inspect` is asked what a run would choose.
  [[nodiscard]] bool asksForChoice() const { return link || pairs || protocol != "auto"; }
  [[nodiscard]] bool hasResultFile() const { return output.value_or("-") != "-"; }
};

// An option that takes one of a few words has them as its type, parted by '|'. Completion reads
// that, and the types FILE, OUT and DIR.

CLI::Option *addText(CLI::App &app, const std::string &flag, const std::string &type,
                     std::optional<std::string> &text, const std::string &description);
/// Makes an option take a number from `least` to `most`.
CLI::Option *takingCount(CLI::Option *option, const char *type, uint32_t least, uint32_t most);
void addSource(CLI::App &app, SourceArguments &source, bool isRequired = true);
void addSchedule(CLI::App &app, SourceArguments &source);
void addGarbler(CLI::App &app, SourceArguments &source);
void addJson(CLI::App &app, bool &json);
/// Adds --security, --protocol and --link.
void addChoice(CLI::App &app, RunArguments &arguments, const std::string &aboutLink);
/// Adds --pairs, for `inspect`.
void addPairs(CLI::App &app, RunArguments &arguments);
/// Adds --device, --threads and --streams.
void addTuning(CLI::App &app, RunArguments &arguments, const std::string &aboutDevices);

enum class RunCommand { Simulate, Run, Rank, Intersect };
void addRunOptions(CLI::App &app, RunArguments &arguments, RunCommand command);
void addIntersectOptions(CLI::App &app, RunArguments &arguments);

/// Returns the help, if that is what `words` ask for. Fails with Fault::Usage if they are wrong.
[[nodiscard]] std::optional<std::string> parse(CLI::App &app, std::vector<std::string> words);
/// Parses the words of wavegate-mpi, with the result and the failures of parse().
[[nodiscard]] std::optional<std::string> parseForRank(std::vector<std::string> words,
                                                      RunArguments &arguments);

} // namespace wavegate::command
