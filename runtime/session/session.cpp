#include "runtime/session/session.h"

#include "runtime/clear/simulate.h"
#include "runtime/session/gathering.h"
#include "runtime/session/local_run.h"
#include "runtime/session/party.h"
#include "runtime/support/machine.h"

#include <deque>
#include <mutex>

namespace wavegate::session {
namespace {

using plan::kParties;

storage::Standing openStore(const Request &request, std::initializer_list<const Holdings *> sides) {
  return request.store ? request.store->open(digestOf(sides)) : storage::Standing::fresh();
}

/// A single run's result counts only once the run has ended, so it is never passed on before that.
void keep(const Request &request, const Observer &observer, std::span<const Result> results,
          std::vector<Result> &collected) {
  if (request.store)
    request.store->append(results);
  if (request.isBatch && observer.results)
    observer.results(results);
  else
    collected.insert(collected.end(), results.begin(), results.end());
}

/// Joins the results of the two parties, which come in the same order.
std::vector<Result> join(ByParty<std::deque<Result>> &waiting) {
  std::vector<Result> whole;
  for (; !waiting.alice.empty() && !waiting.bob.empty();
       waiting.alice.pop_front(), waiting.bob.pop_front()) {
    Result &result = whole.emplace_back(std::move(waiting.alice.front()));
    result.names.bob = std::move(waiting.bob.front().names.bob);
    result.outputs.bob = std::move(waiting.bob.front().outputs.bob);
  }
  return whole;
}

} // namespace

const char *version() { return WAVEGATE_VERSION; }

Input fileInput(std::filesystem::path path, values::InputOptions options) {
  return [path = std::move(path), options = std::move(options)](std::span<const plan::Field>) {
    return values::Document::load(path, options);
  };
}

Outcome runAs(plan::Party party, const Request &request, const Route &route,
              const Observer &observer) {
  std::optional<Gathering> gathering;
  std::optional<Holdings> holdings;
  std::optional<Party> player;
  storage::Standing standing;
  try {
    gathering.emplace(request, observer);
    player
        .emplace(party, gathering->firstRequest(party), holdings, gathering->firstObserver(),
                 &route.identity())
        .requireDevice();
    player->logTestsWith(route.peerNames());
    standing = openStore(request, {&*holdings});
  } catch (...) {
    route.tellOfGivingUp(transport::reasonFor(std::current_exception()));
    throw;
  }
  transport::Link link = route.meet(observer.cancellation());
  player->greet(link);
  std::vector<Result> collected;
  Outcome outcome = gathering->run(
      *player, party, link, &route.identity(), standing,
      [&](std::span<const Result> results) { keep(request, observer, results, collected); });
  outcome.results = std::move(collected);
  return outcome;
}

Outcome runLocal(const Request &request, const Observer &observer, double timeout,
                 const Launcher &launcher) {
  const ByParty<Route> routes = Route::local(timeout);
  const Gathering gathering(request, observer);
  // A party that has a process of its own reads its own input, unless the store needs both.
  ByParty<std::optional<Holdings>> holdings;
  for (const plan::Party party : kParties)
    if (request.store || !launcher)
      holdings[party].emplace(party, gathering.firstRequest(party), true);
  const storage::Standing standing = request.store
                                         ? openStore(request, {&*holdings.alice, &*holdings.bob})
                                         : storage::Standing::fresh();

  const Play play = [&](plan::Party party, const Deliver &deliver, const auto &cancellation) {
    Ending ending{party};
    try {
      Party player(party, gathering.firstRequest(party), holdings[party], gathering.firstObserver(),
                   nullptr);
      transport::Link link = routes[party].meet(cancellation());
      ending.failedToGreet = true;
      player.greet(link);
      ending.failedToGreet = false;
      ending.outcome = gathering.run(player, party, link, nullptr, standing,
                                     [&](auto results) { deliver(party, results); });
    } catch (...) {
      ending.failure = std::current_exception();
    }
    holdings[party].reset();
    return ending;
  };
  std::mutex mutex;
  ByParty<std::deque<Result>> waiting;
  std::vector<Result> collected;
  const Deliver deliver = [&](plan::Party party, std::span<const Result> results) {
    const std::lock_guard lock(mutex);
    waiting[party].insert(waiting[party].end(), results.begin(), results.end());
    if (const std::vector<Result> whole = join(waiting); !whole.empty())
      keep(request, observer, whole, collected);
  };

  std::vector<Ending> endings =
      launcher ? launcher(play, deliver) : playOnThreads(play, deliver, observer.cancellation());
  throwRootCause(endings);
  Outcome outcome = std::move(endings.at(0).outcome);
  const plan::Party second = endings.at(1).party;
  outcome.figures[second] = endings[1].outcome.figures[second];
  outcome.results = std::move(collected);
  return outcome;
}

std::vector<Forecast> forecast(const Request &request, const Sizes &sizes) {
  const plan::LinkSpeed link = request.link.value_or(plan::kLoopback);
  Chooser::Terms terms{std::string(protocolOf(request)), request.source->hasShallowPlan()};
  for (const plan::Party party : kParties)
    terms.machines[party] = device::describe(
        {request.devices[party], request.threads, link == plan::kLoopback}, devices());
  const Means means{.garbler = request.garbler.value_or(plan::Party::Alice),
                    .tiling = request.tiling,
                    .isActive = request.isActive()};
  const JobList::Terms jobs{sizes, {{1}, {1}}, {}, {}, request.pairs};
  Chooser chooser(std::make_shared<JobList>(request.source, jobs, means), means, terms);
  const Method chosen = chooser.choose(link).value();
  std::vector<Chooser::Candidate> candidates = chooser.weigh(link);
  if (const auto found = std::ranges::find(candidates, chosen, &Chooser::Candidate::method);
      found != candidates.end())
    std::rotate(candidates.begin(), found, found + 1);
  std::vector<Forecast> forecasts;
  forecasts.reserve(candidates.size());
  for (const auto &[method, seconds, cost] : candidates)
    forecasts.push_back({method == chosen ? chooser.describe(method)
                                          : Choice{protocols()[method.row].name, method.goal, cost},
                         seconds});
  return forecasts;
}

Outcome simulate(const Request &request, const Observer &observer, const InputWatch &watch) {
  if (!request.isGathering && request.source && request.source->each())
    return Gathering(request, observer).simulate(watch);
  // Often enough to see, and seldom enough for a disk.
  constexpr double kDeliverySeconds = 0.2;
  ByParty<Holdings> sides{{plan::Party::Alice, request, true}, {plan::Party::Bob, request, true}};
  std::ignore = openStore(request, {&sides.alice, &sides.bob});
  JobList::Terms terms{.common = sides.alice.records().known()};
  terms.common.add(sides.bob.records().known());
  for (const plan::Party party : kParties)
    terms.tables[party] = sides[party].records().table(terms.common, Fault::Input);
  const JobList list(request.source, terms, {sides.alice.garbler, sides.alice.tiling});
  observer.warnings(list.warnings());
  for (const plan::Party party : kParties)
    list.checkInputs(sides[party].records(), sides[otherParty(party)].records().hasSequence());

  Outcome outcome = list.outcome(request.isBatch);
  const Totals &totals = outcome.totals;
  observer.start(totals);
  const unsigned cores = usableCores();
  uint64_t gatesBefore = 0;
  const auto report = [&](uint64_t gates) {
    const double part = static_cast<double>(gatesBefore + gates) / (totals.cost.andGates + 1);
    observer.progress(part * totals.cost.gateBytes, totals.cost.gateBytes);
  };
  std::vector<Result> results;
  Stopwatch sinceDelivery;
  for (const JobList::Part *part : list.parts()) {
    for (size_t job = 0; job < part->size(); ++job) {
      ByParty<PackedBits> inputs{part->encodeInput(job, sides.alice.records()),
                                 part->encodeInput(job, sides.bob.records())};
      if (watch)
        watch(terms.common, part->sizesOf(job), {inputs.alice.unpacked(), inputs.bob.unpacked()});
      protocol::Protocol &protocol = *part->garbled();
      const auto outputs = clear::simulatePacked(*protocol.scheduleAt(part->sizesOf(job)),
                                                 std::move(inputs), report, cores);
      gatesBefore += protocol.costAt(part->sizesOf(job)).andGates;
      part->describe(job, sides.alice.records(), outputs.alice, results.emplace_back());
      part->describe(job, sides.bob.records(), outputs.bob, results.back());
      if (job + 1 == part->size() || sinceDelivery.seconds() > kDeliverySeconds) {
        keep(request, observer, std::exchange(results, {}), outcome.results);
        sinceDelivery.lap();
      }
    }
  }
  observer.progress(totals.cost.gateBytes, totals.cost.gateBytes);
  return outcome;
}

} // namespace wavegate::session
