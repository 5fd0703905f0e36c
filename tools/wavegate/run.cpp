// The subcommands `simulate` and `run`: what they show, and where their results go.
#include "compiler/program_source.h"
#include "runtime/support/stopwatch.h"
#include "tools/report/outcome.h"
#include "tools/wavegate/commands.h"
#include "tools/wavegate/console.h"
#include "tools/wavegate/interruption.h"
#include "tools/wavegate/local_pair.h"

namespace wavegate::command {
namespace {

/// Ctrl-C waits for what is being saved.
class UninterruptedFile final : public storage::ResultFile {
public:
  using ResultFile::ResultFile;
  storage::Standing open(const std::string &digest) override {
    const DeferredStop stop(DeferredStop::Work::Finishes);
    return ResultFile::open(digest);
  }
  void meet(const protocol::Token &peer) override {
    const DeferredStop stop(DeferredStop::Work::Finishes);
    ResultFile::meet(peer);
  }
  void append(std::span<const session::Result> results) override {
    const DeferredStop stop(DeferredStop::Work::Finishes);
    ResultFile::append(results);
  }
};

class Command {
public:
  explicit Command(const RunArguments &arguments, ProgressBar::Tables tables)
      : request(arguments.request()), arguments_(arguments) {
    if (arguments.hasResultFile())
      request.store = std::make_shared<UninterruptedFile>(
          *arguments.output, arguments.resultFormat(), arguments.resumes);
    observer.warnings = printWarnings;
    observer.disclosure = [](const auto &facts) {
      printDiagnostic(report::describe(facts) + '\n');
    };
    observer.start = [this, tables](const session::Totals &totals) {
      if (const std::string line = report::describe(totals); !line.empty())
        printDiagnostic(line + '\n');
      bar_.emplace(tables, totals.cost.andGates);
    };
    observer.progress = [this](uint64_t done, uint64_t total) { bar_->update(done, total); };
    observer.notice = printNotice;
    observer.results = std::bind_front(&Command::printLines, this);
  }

  void loadProgram() {
    if (!arguments_.source.path.empty() || !arguments_.prepared)
      request.source = loadSource(arguments_.source);
  }

  void print(const session::Outcome &outcome,
             std::span<const compiler::GridValues> grids = {}) const {
    if (arguments_.json)
      return printResult(report::formatJson(outcome, request, watch_.seconds(), grids) + '\n');
    std::string text;
    for (const compiler::GridValues &grid : grids)
      text += report::formatTable(grid);
    for (const session::Result &result : outcome.results) {
      for (const plan::Party party : plan::kParties) {
        if (!arguments_.role)
          text += fmt::format("{}: ", plan::keyOf(party));
        else if (party != arguments_.party())
          continue;
        if (result.outputs[party])
          values::appendJson(*result.outputs[party], text);
        text += result.outputs[party] ? "\n" : "null\n";
      }
    }
    if (!text.empty())
      printResult(text);
    printDiagnostic(report::summarise(outcome, request));
  }

  session::Request request;
  session::Observer observer;

private:
  void printLines(std::span<const session::Result> results) {
    if (arguments_.hasResultFile())
      return;
    const storage::Format format = arguments_.resultFormat();
    const std::string lines = storage::formatLines(format, results);
    if (diagnosticsGoToTerminal())
      printDiagnostic("\r"); // In place of the progress bar.
    printResult(std::exchange(hasPrinted_, true) ? storage::withoutHeader(format, lines) : lines);
  }

  const RunArguments &arguments_;
  Stopwatch watch_;
  std::optional<ProgressBar> bar_;
  bool hasPrinted_ = false;
};

void runOneParty(Command &command, const RunArguments &arguments) {
  const plan::Party party = arguments.party();
  const session::Route route = openRoute(arguments);
  route.orTellOfBadProgram([&] { command.loadProgram(); });
  std::optional<DeferredStop> stop; // It acts once the session has wiped its secrets.
  command.observer.cancellation = [&] {
    return stop.emplace(DeferredStop::Work::IsCancelled).token();
  };
  command.print(session::runAs(party, command.request, route, command.observer));
}

} // namespace

session::Route openRoute(const RunArguments &arguments) {
  const session::RouteOptions way = arguments.route();
  session::Route route(way, arguments.timeout, printNotice);
  if (way.listens && transport::Endpoint::parse(way.address).port == 0)
    printDiagnostic(fmt::format("listening on {}\n", route.endpoint().format()));
  return route;
}

void simulate(const RunArguments &arguments) {
  Command command(arguments, ProgressBar::Tables::AreOnlyCounted);
  command.loadProgram();
  std::vector<compiler::GridValues> grids;
  const session::InputWatch watch =
      compiler::watchGrids(*command.request.source, arguments.grids, grids);
  const session::Outcome outcome = session::simulate(command.request, command.observer, watch);
  command.print(outcome, grids);
}

void run(const RunArguments &arguments) {
  if (arguments.source.path.empty() && !arguments.prepared)
    fail(Fault::Usage, "SOURCE is required; see 'wavegate run --help'");
  if (arguments.local == arguments.role.has_value())
    fail(Fault::Usage, "run needs exactly one of --local and --as alice|bob");
  Command command(arguments, arguments.prepared ? ProgressBar::Tables::AreOnlyCounted
                                                : ProgressBar::Tables::AreSent);
  if (!arguments.local)
    return runOneParty(command, arguments);
  command.loadProgram();
  command.print(
      session::runLocal(command.request, command.observer, arguments.timeout, playInProcesses));
}

} // namespace wavegate::command
