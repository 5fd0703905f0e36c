#include "runtime/session/gathering.h"

#include "runtime/protocol/messages.h"

#include <future>
#include <thread>

namespace wavegate::session {
namespace {

void addPhase(protocol::Phase &phase, const protocol::Phase &later) {
  phase = {phase.seconds + later.seconds, phase.bytes + later.bytes};
}

/// One single run, whose protocol is that of the first part, where the work is.
Outcome joinOutcomes(Outcome first, Outcome second) {
  first.results = std::move(second.results);
  first.sizes = std::move(second.sizes);
  second.totals.cost.rounds += first.totals.cost.rounds;
  first.totals.cost += second.totals.cost;
  for (const plan::Party party : plan::kParties) {
    if (!first.figures[party])
      continue;
    Figures &figures = *first.figures[party];
    const Figures &later = second.figures[party].value();
    addPhase(figures.read, later.read);
    addPhase(figures.meet, later.meet);
    addPhase(figures.compile, later.compile);
    figures.chooseSeconds += later.chooseSeconds;
    const std::string_view device = figures.run.device;
    figures.run += later.run;
    figures.run.device = device;
    figures.releaseSeconds += later.releaseSeconds;
    figures.peakMemoryBytes = later.peakMemoryBytes;
  }
  return first;
}

} // namespace

Gathering::Gathering(const Request &request, const Observer &observer)
    : request_(request), each_(request.source ? request.source->each() : std::nullopt),
      firstObserver_(observer) {
  if (!each_)
    return;
  if (request.prepare || request.prepared)
    request.source->refuseEach("a preparation");
  if (request.isBatch)
    request.source->refuseEach("a batch");
  const bool hasOutput = !plan::fieldsOf(each_->outputs, each_->party).empty();
  for (const plan::Party party : plan::kParties) {
    Request &first = firstRequests_[party] = request;
    first.source = each_->source;
    first.isBatch = true;
    first.hasOneRecord[otherParty(each_->party)] = true;
    // A party that learns nothing gains nothing by bringing more records.
    first.peerRecords = party == each_->party ? 1 : hasOutput ? request.peerRecords : UINT32_MAX;
  }
  firstObserver_.results = nullptr;
  firstObserver_.disclosure = [this, &observer](Disclosure facts) {
    const plan::Plan learners{.outputs = each_->outputs};
    facts.plan = &learners;
    facts.isForEachPair = false;
    observer.disclosure(facts);
  };
}

void Gathering::startCompilingSecond(uint32_t records) const {
  Sizes sizes = request_.source->givenSizes();
  sizes.add({{each_->countName, records}},
            {fmt::format("{}'s records", plan::nameOf(each_->party)), Fault::Input});
  request_.source->checkLimits(sizes);
  std::ignore = request_.source->exactInputs(sizes);
  // It owns what it uses, since a run that fails does not wait for it. The source keeps the plan,
  // and a fault shows again when the second part asks for that.
  std::thread(std::packaged_task<void()>([source = request_.source, sizes] {
    std::ignore = source->compile(sizes);
  })).detach();
}

Request Gathering::secondRequest(std::vector<Result> shares) const {
  std::ranges::sort(shares, {}, [&](const Result &share) { return share.records[each_->party]; });
  Request second = request_;
  second.isGathering = true;
  for (const plan::Party party : plan::kParties) {
    if (!shares.at(0).outputs[party])
      continue;
    values::Value list;
    for (Result &share : shares)
      list.parts.push_back(std::move(*share.outputs[party]));
    second.inputs[party] = {[json = values::formatJson(list)](std::span<const plan::Field>) {
      return values::Document::fromBytes(json, "the shares");
    }};
  }
  return second;
}

Outcome Gathering::run(Party &first, plan::Party party, transport::Link &link,
                       const transport::Identity *identity, const storage::Standing &standing,
                       const Party::Deliver &deliver) const {
  if (!each_)
    return first.run(link, standing, deliver);
  protocol::givingUpOnFailure(link, [&] { startCompilingSecond(first.recordsOf(each_->party)); });
  std::vector<Result> shares;
  Outcome outcome = first.run(link, standing, [&](std::span<const Result> some) {
    shares.insert(shares.end(), some.begin(), some.end());
  });
  const Request request = secondRequest(std::move(shares));
  std::optional<Holdings> holdings;
  Party second(party, request, holdings, {.notice = firstObserver_.notice}, identity);
  second.greet(link);
  return joinOutcomes(std::move(outcome), second.run(link, storage::Standing::fresh(), deliver));
}

Outcome Gathering::simulate(const InputWatch &watch) const {
  Outcome outcome = session::simulate(firstRequests_.alice, firstObserver_);
  const Request second = secondRequest(std::move(outcome.results));
  return joinOutcomes(std::move(outcome), session::simulate(second, {}, watch));
}

} // namespace wavegate::session
