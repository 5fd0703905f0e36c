#include "runtime/session/party.h"

#include "runtime/plan/files/plan_files.h"
#include "runtime/plan_views/figures.h"
#include "runtime/session/consent.h"
#include "runtime/session/negotiation.h"
#include "runtime/session/session.h"
#include "runtime/session/while_linked.h"

#include <algorithm>

namespace wavegate::session {
namespace {

/// A guess at the work before any plan exists: the product of the sizes, summed over the records.
double volumeOf(const Source &source, const JobList::Terms &terms) {
  double volume = terms.copies;
  for (const auto &[name, value] : terms.common.values())
    volume *= source.isSize(name) ? value : 1;
  for (const plan::Party party : plan::kParties) {
    double sum = terms.tables[party].records;
    for (const int64_t size : terms.tables[party].values)
      sum += std::max<int64_t>(size, 0);
    volume *= sum;
  }
  return volume;
}

} // namespace

Party::Party(plan::Party party, const Request &request, std::optional<Holdings> &holdings,
             const Observer &observer, const transport::Identity *identity)
    : party_(party), request_(request), isLocal_(identity == nullptr),
      hasRecordList_(request.isBatch && !request.prepare),
      holdings_(holdings ? *holdings : holdings.emplace(party, request, isLocal_)),
      // Of a local run, one party tells all. Only the evaluator is sure to have progress.
      observer_(isLocal_ && party == holdings_.garbler ? Observer() : observer),
      device_({request.devices[party], request.threads, isLocal_, request.prepared.has_value(),
               holdings_.hasGates, observer.notice},
              devices()) {
  if (hasRecordList_ && !isLocal_)
    tokens_.emplace(*identity, digestOf({&holdings_}));
  figures_.read = {watch_.lap()};
}

void Party::logTestsWith(std::span<const std::string> namesOfPeer) {
  if (request_.isActive())
    for (const std::string &name : namesOfPeer)
      testLogs_.emplace_back(name, request_.failedTests);
}

void Party::greet(transport::Link &link) {
  const Records &records = holdings_.records();
  trafficBefore_ = link.traffic();
  meeting_ = protocol::greet(link, {.party = party_,
                                    .version = version(),
                                    .sourceDigest = holdings_.source()->digest(),
                                    .sizes = records.known().values(),
                                    .records = hasRecordList_ ? records.count() : 0,
                                    .acceptedRecords = isLocal_ ? UINT32_MAX : request_.peerRecords,
                                    .protocol = holdings_.protocol,
                                    .hasSequence = records.hasSequence(),
                                    .garbler = holdings_.garbler,
                                    .hasShallowPlan = holdings_.source()->hasShallowPlan(),
                                    .machine = device_.machine(),
                                    .link = request_.link,
                                    .tests = request_.isActive() ? request_.tests : 0});
  figures_.meet = {watch_.lap(), link.traffic() - trafficBefore_};
}

Outcome Party::run(transport::Link &link, const storage::Standing &standing,
                   const Deliver &deliver) try {
  std::shared_ptr<const JobList> list;
  uint32_t ownTests = 0;
  try {
    const JobList::Terms terms = agreeOnTerms(link, standing);
    ownTests = terms.tests / terms.busyRanks();
    list = compile(link, terms);
  } catch (const Error &error) {
    // Unless the link has failed already, it is the peer's sizes that do not fit.
    if (error.fault() == Fault::Peer)
      link.giveUp(transport::Reason::Disagreement);
    throw;
  }
  if (!list->parts().empty())
    requireConsentToLists(link, *list, meeting_);
  requireDevice();
  Outcome outcome = list->outcome(hasRecordList_);
  if (request_.isActive())
    examiner_.emplace(link, dual::Examiner::Terms{party_, meeting_.id, outcome.totals.pairs,
                                                  ownTests, testLogs_});
  // On a link that was given, the choice is the one that `inspect` shows, for two machines.
  const auto chooser = std::make_shared<Chooser>(
      list, means(),
      Chooser::Terms{meeting_.protocol, meeting_.hasShallowPlan, meeting_.machines,
                     meeting_.sharesMachine && !meeting_.link});
  auto [method, agreement] = choose(link, *list, chooser, outcome.totals);
  const std::vector<Chooser::Runner> &runners = chooser->runnersOf(method);
  for (size_t i = 0; i < runners.size(); ++i)
    runners[i].protocol->requireRoom(jobsOf(*list->parts()[i], deliver));
  if (!holdings_.draft)
    list->checkInputs(holdings_.records(), meeting_.hasSequence[otherParty(party_)]);
  if (request_.store && !isLocal_)
    request_.store->meet(peerToken_);

  const auto announce = [&] {
    figures_.compile = {watch_.lap(), link.traffic() - figures_.meet.bytes - trafficBefore_};
    observer_.disclosure(list->disclosure(hasRecordList_));
    observer_.warnings(list->warnings());
    observer_.start(outcome.totals);
  };
  uint64_t doneBefore = 0;
  const protocol::Progress progress = [&](uint64_t done, uint64_t /*total*/) {
    observer_.progress(doneBefore + done, outcome.totals.cost.gateBytes);
  };
  for (size_t i = 0; i < runners.size(); ++i) {
    const JobList::Part *part = list->parts()[i];
    if (i > 0 || !agreement)
      agreement =
          agree(link, *part,
                method.goal == plan::Goal::Size ? part->digest() : plan::digest(*runners[i].plan));
    if (i == 0)
      announce();
    if (holdings_.draft)
      plan::savePlan(
          part->plan(),
          holdings_.draft->describe({.party = party_,
                                     .garbler = holdings_.garbler,
                                     .sourceDigest = holdings_.source()->digest(),
                                     .planDigest = part->digest(),
                                     .sizes = outcome.sizes,
                                     .tileSlices = holdings_.tiling.slices,
                                     .tableBytes = outcome.totals.cost.gateBytes / request_.pairs,
                                     .pairs = request_.pairs}),
          version());
    figures_.run +=
        protocol::run(link, *agreement, *runners[i].protocol, jobsOf(*part, deliver), progress);
    if (i + 1 < runners.size())
      doneBefore += runners[i].protocol->costOf(part->jobs()).gateBytes;
  }
  if (list->parts().empty()) {
    announce();
    protocol::partWithoutRun(link);
    progress(0, 0);
  }
  if (holdings_.draft)
    holdings_.draft->keep();
  figures_.releaseSeconds = watch_.seconds() - figures_.run.total().seconds;
  figures_.peakMemoryBytes = peakResidentBytes();
  outcome.figures[party_] = figures_;
  return outcome;
} catch (...) {
  link.giveUp(transport::reasonFor(std::current_exception()));
  throw;
}

/// The peer may set a size, but overriding a constant would change what is computed.
Sizes Party::adoptPeerSizes() const {
  const char *peer = plan::nameOf(otherParty(party_));
  Sizes sizes = holdings_.records().known();
  for (const auto &[name, value] : meeting_.sizes) {
    if (sizes.values().contains(name))
      continue;
    if (!holdings_.source()->isSize(name))
      fail(Fault::Peer, "the constants differ: {} has {}={}, which {} does not set", peer, name,
           value, plan::nameOf(party_));
    if (value < 0)
      fail(Fault::Peer, "{} has {}={}, but a size is 0 or more", peer, name, value);
  }
  sizes.add(meeting_.sizes, {peer, Fault::Peer});
  holdings_.source()->checkLimits(sizes);
  return sizes;
}

JobList::Terms Party::agreeOnTerms(transport::Link &link, const storage::Standing &standing) {
  const plan::Party other = otherParty(party_);
  JobList::Terms terms{.common = adoptPeerSizes(),
                       .rank = request_.rank,
                       .copies = request_.prepare ? request_.pairs : 1,
                       .conflict = isLocal_ ? Fault::Input : Fault::Peer,
                       .tests = request_.isActive() ? request_.tests : 0};
  counts_ = {recordsOf(plan::Party::Alice), recordsOf(plan::Party::Bob)};
  done_.resize(protocol::countPairs(counts_.alice, counts_.bob, terms.conflict));
  for (const Pair pair : standing.done)
    if (pair.alice < counts_.alice && pair.bob < counts_.bob)
      done_[numberOf(pair)] = 1;
  // In a single run the greetings have given all sizes, and both tables are empty of them.
  terms.tables[other] = terms.tables[party_] =
      holdings_.records().table(terms.common, terms.conflict);
  if (!hasRecordList_)
    return terms;

  const protocol::Token token =
      tokens_ && !standing.isKept ? tokens_->make(standing.token) : standing.token;
  protocol::RecordList peer = protocol::exchangeRecordLists(
      link, meeting_, {request_.rank, token, standing.peerToken, terms.tables[party_], done_},
      [&](const protocol::Token &earlier) { return tokens_ && tokens_->made(earlier); });
  peerToken_ = peer.token;
  terms.tables[other] = std::move(peer.sizes);
  std::ranges::transform(done_, peer.done, std::back_inserter(terms.done), std::bit_and());
  if (terms.done != done_)
    for (storage::TestLog &log : testLogs_)
      log.allowRepeat(request_.rank.number == 0);
  // The pairs that are done have spent their part of the tests, or a cheat could have more tests
  // by hanging up between two.
  if (const uint64_t done = std::ranges::count(terms.done, 1); done < terms.done.size())
    terms.tests -= done * terms.tests / terms.done.size();
  return terms;
}

std::shared_ptr<const JobList> Party::compile(transport::Link &link, const JobList::Terms &terms) {
  std::shared_ptr<const JobList> list;
  device_.startDuring(volumeOf(*holdings_.source(), terms), [&] {
    list = whileLinked(
        link, [source = holdings_.source(), terms, own = means()](const std::stop_token &stop) {
          return std::make_shared<const JobList>(source, terms, own, stop);
        });
  });
  return list;
}

Means Party::means() {
  return {holdings_.garbler,     holdings_.tiling,
          request_.streams,      &device_,
          holdings_.draft.get(), holdings_.preparation.get(),
          request_.isActive(),   &examiner_};
}

Party::Settled Party::choose(transport::Link &link, const JobList &list,
                             const std::shared_ptr<Chooser> &chooser, Totals &totals) {
  const ScopedTimer timer(figures_.chooseSeconds);
  totals.link = isLocal_ ? meeting_.link.value_or(plan::kLoopback) : meeting_.link;
  if (totals.link && totals.link != plan::kLoopback)
    for (const plan::Party sender : plan::kParties)
      totals.link->bitsPerSecond[sender] /= request_.rank.count; // The ranks divide the link.
  Settled settled;
  if (meeting_.protocol != protocols().front().name && !list.parts().empty()) {
    const JobList::Part &first = *list.parts().front();
    const unsigned cores = std::min(meeting_.machines.alice.cores, meeting_.machines.bob.cores);
    const Negotiated negotiated = Negotiator{
        link,
        chooser,
        party_ != holdings_.garbler,
        {party_, cores, request_.streams},
        [&](const auto &afterSending) {
          return agree(link, first, first.digest(), afterSending);
        }}.negotiate(totals.link);
    settled.method = negotiated.method;
    if (settled.method.goal == plan::Goal::Size)
      settled.agreement = negotiated.agreement;
    totals.wasProbed = negotiated.probed.has_value();
    if (totals.wasProbed)
      totals.link = negotiated.probed;
  }
  static_cast<Choice &>(totals) = chooser->describe(settled.method);

  // A probe may stop short of the link's rate, and a local run only pretends to have its link.
  const plan::LinkSpeed known = isLocal_ ? plan::kLoopback : totals.link.value_or(plan::kLoopback);
  // It goes on for a divided run, whose turns follow the rate.
  const plan::LinkSpeed speed =
      totals.wasProbed && settled.method.divisions.empty() ? known.withoutLimit() : known;
  device_.settle([&](const device::Machine &own) {
    return chooser->forecast(settled.method, {speed, {own, own}, meeting_.sharesMachine});
  });
  if (totals.link && !request_.prepare && !request_.prepared)
    totals.forecastSeconds = figures_.read.seconds + figures_.meet.seconds + watch_.seconds() +
                             chooser->secondsOf(settled.method, known);
  return settled;
}

protocol::Agreement Party::agree(transport::Link &link, const JobList::Part &part,
                                 const std::string &digest,
                                 const std::function<void()> &afterSending) const try {
  return protocol::agree(link, meeting_, digest,
                         hasRecordList_ ? part.plan().constants
                                        : publicValues(part.plan(), part.sizesOf(0)),
                         afterSending);
} catch (const Error &error) {
  // A peer that refuses an override cannot say which.
  const Source &source = *holdings_.source();
  plan::SizeValues overrides = source.options().defines;
  std::erase_if(overrides, [&](const auto &value) { return source.isSize(value.first); });
  if (overrides.empty() || source.digest().empty() || holdings_.preparation)
    throw;
  fail(error.fault(), "{} (this side overrides {}, so the peer must too)", error.what(),
       formatValues(overrides));
}

protocol::Jobs Party::jobsOf(const JobList::Part &part, const Deliver &deliver) const {
  protocol::Jobs jobs = part.jobs();
  if (holdings_.draft)
    return jobs;
  jobs.threads = request_.threads != 0 ? request_.threads : device_.machine().cores;
  jobs.inputOf = [this, &part](size_t job) { return part.encodeInput(job, holdings_.records()); };
  jobs.deliver = [this, &part, &deliver](size_t first, std::span<const PackedBits> outputs) {
    std::vector<Result> results;
    for (size_t i = 0; i < outputs.size(); ++i)
      if (done_[numberOf(part.pairOf(first + i))] == 0)
        part.describe(first + i, holdings_.records(), outputs[i], results.emplace_back());
    if (!results.empty())
      deliver(results);
  };
  return jobs;
}

} // namespace wavegate::session
