#include "tools/python/core/work.h"

#include "runtime/garble/back_end.h"
#include "runtime/plan_views/figures.h"
#include "runtime/support/stopwatch.h"
#include "tools/report/inspection.h"
#include "tools/report/intersection.h"
#include "tools/report/outcome.h"
#include "tools/report/page/page.h"

#include <fmt/ranges.h>

namespace wavegate::python {
namespace {

/// Passes a rank's results to Python, which sends them on.
class RankStore final : public storage::ResultStore {
public:
  RankStore(Call &call, storage::Format format) : call_(call), format_(format) {}

  storage::Standing open(const std::string &digest) override {
    call_.post("digest", digest);
    return call_.awaitAnswer();
  }
  void meet(const protocol::Token &peer) override {
    call_.post("met", fmt::format("[{:d}]", fmt::join(peer, ",")));
  }
  void append(std::span<const session::Result> results) override {
    call_.post("lines", storage::formatLines(format_, results));
  }

private:
  Call &call_;
  storage::Format format_;
};

session::Observer observerOf(Call &call) {
  return {
      .cancellation = [&call] { return call.token(); },
      .warnings = [&call](auto warnings) { call.post("warnings", report::formatJson(warnings)); },
      .disclosure =
          [&call](const auto &facts) { call.post("disclosure", report::describe(facts)); },
      .progress = std::bind_front(&Call::setProgress, &call),
      .notice = std::bind_front(&Call::post, &call, "notice"),
      .results = [](auto) {}};
}

session::Route routeOf(Call &call, const Arguments &arguments) {
  const session::RouteOptions way = arguments.route();
  session::Route route(way, arguments.timeout, observerOf(call).notice);
  if (way.listens)
    call.post("listening", route.endpoint().format());
  return route;
}

session::Outcome runOneParty(Call &call, const Arguments &arguments, session::Request &request,
                             const session::Observer &observer) {
  const session::Route route = routeOf(call, arguments);
  request.source = route.orTellOfBadProgram([&] { return arguments.load(); });
  return session::runAs(arguments.party(), request, route, observer);
}

/// Posts the compiler's warnings.
std::unique_ptr<const report::Inspected> inspected(Call &call, const Arguments &arguments) {
  const session::Request request = arguments.request();
  auto job = std::make_unique<report::Inspected>(arguments.load(), arguments.source.scheme(),
                                                 session::UnsetSize::TakesMaximum);
  if (arguments.asksForChoice())
    job->choose(request);
  call.post("warnings", report::formatJson(job->warnings()));
  return job;
}

/// The results as parse_json() in _results.py takes them.
std::vector<session::Result> typed(std::vector<session::Result> results) {
  for (session::Result &result : results)
    for (const plan::Party party : plan::kParties)
      if (auto &output = result.outputs[party])
        output = values::typedForPython(*output);
  return results;
}

} // namespace

void compile(Call &call, const Arguments &arguments, const bool &isShallow) {
  compiler::requireOpenOrFixed(arguments.source.options);
  const auto source = arguments.load();
  const session::Compiled compiled =
      compiler::compileToKeep(*source, isShallow ? plan::Goal::Depth : plan::Goal::Size);
  call.post("warnings", report::formatJson(compiled.warnings));
  call.post("result", plan::digest(*compiled.plan));
  call.setPlan(compiled.plan);
}

void savePlan(Call & /*call*/, const Plan &plan, const std::filesystem::path &folder) {
  plan::savePlan(*plan.plan, folder, session::version());
}

void inspect(Call &call, const Arguments &arguments, const bool &showsStages) {
  const auto job = inspected(call, arguments);
  call.post("result", report::describeAsJson(*job));
  call.post("result", report::describeAsText(*job, showsStages));
}

void renderPage(Call &call, const Arguments &arguments) {
  call.post("result", page::render(*inspected(call, arguments)));
}

void run(Call &call, const Arguments &arguments) {
  const Stopwatch watch;
  session::Request request = arguments.requestWithValues();
  if (arguments.output)
    request.store = std::make_shared<storage::ResultFile>(
        *arguments.output, arguments.resultFormat(), arguments.resumes);
  session::Observer observer = observerOf(call);
  observer.results = [&call](std::span<const session::Result> results) {
    call.post("lines", storage::formatLines(storage::Format::JsonLines,
                                            typed({results.begin(), results.end()})));
  };
  session::Outcome outcome;
  std::vector<compiler::GridValues> grids;
  if (!arguments.role)
    request.source = arguments.load();
  if (arguments.role) {
    outcome = runOneParty(call, arguments, request, observer);
  } else if (arguments.local) {
    outcome = session::runLocal(request, observer, arguments.timeout);
  } else {
    // A simulation has no link to be stopped through.
    observer.progress = [&call](uint64_t done, uint64_t total) {
      if (call.token().stop_requested())
        fail(Fault::Usage, "interrupted");
      call.setProgress(done, total);
    };
    outcome = session::simulate(request, observer,
                                compiler::watchGrids(*request.source, arguments.grids, grids));
  }
  outcome.results = typed(std::move(outcome.results));
  call.post("result", report::formatJson(outcome, request, watch.seconds(), grids));
}

void runRank(Call &call, const Arguments &arguments, const std::pair<uint32_t, uint32_t> &rank) {
  const Stopwatch watch;
  session::Request request = arguments.request();
  request.rank = {rank.first, rank.second};
  request.store = std::make_shared<RankStore>(call, arguments.resultFormat());
  const session::Outcome outcome = runOneParty(call, arguments, request, observerOf(call));
  call.post("result", report::formatJson(outcome, request, watch.seconds()));
}

void intersect(Call &call, const Arguments &arguments) {
  const Stopwatch watch;
  const session::SetRequest request = arguments.setRequestWithValues();
  const session::Observer usual = observerOf(call);
  const session::SetObserver observer{
      usual.cancellation,
      [&call](const sets::Deal &deal) { call.post("disclosure", report::describe(deal)); },
      usual.progress, usual.notice};
  const session::SetOutcome outcome =
      arguments.local
          ? session::intersectLocal(request, observer, arguments.timeout)
          : session::intersectAs(arguments.party(), request, routeOf(call, arguments), observer);
  call.post("result", report::formatJson(outcome, watch.seconds()));
}

void keygen(Call &call, const std::filesystem::path &path) {
  call.post("result", session::makeKey(path));
}

void findBackEnds(Call &call) {
  const device::Probe gpu = garble::backEnds().front().probe();
  call.post("result", device::cpu::name(device::cpu::usableInstructionSets().back()));
  call.post("result", gpu.usable ? gpu.text : "");
  call.post("result", gpu.usable ? "" : gpu.text);
}

} // namespace wavegate::python
