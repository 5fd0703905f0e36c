#include "tools/wavegate/each/party.h"

#include "runtime/plan/files/plan_files.h"
#include "tools/wavegate/driver/linked.h"
#include "tools/wavegate/driver/participant.h"
#include "tools/wavegate/each/journal.h"

#include <algorithm>

namespace wavegate::each {
namespace {

/// See garble::DeviceChoice::choose().
double volumeOf(const Agenda::Request &request) {
  double volume = 1;
  for (const plan::Party party : plan::kParties) {
    const protocol::SizeTable &table = request.tables[party];
    double sum = table.records;
    for (const int64_t size : table.values)
      sum += std::max<int64_t>(size, 0);
    volume *= sum;
  }
  return volume;
}

} // namespace

void Observer::announce(const Agenda &agenda) const {
  if (warnings)
    warnings(agenda.warnings());
  if (disclosure)
    disclosure(agenda.describeDisclosure());
  if (start)
    start(agenda.andGates());
}

Party::Party(driver::Source &source, const Records &records, const garble::DeviceOptions &backEnd,
             const std::optional<Remote> &remote)
    : source_(source), records_(records),
      conflict_(backEnd.sharesMachine ? Fault::Input : Fault::Peer), backEnd_(backEnd) {
  if (!remote)
    return;
  acceptedRecords_ = remote->acceptedRecords;
  tokens_.emplace(remote->identity, digestOf(source, std::array{&records}));
}

void Party::greet(transport::Link &link) {
  meeting_ = protocol::greet(link, {.party = records_.party(),
                                    .version = driver::version(),
                                    .sourceDigest = source_.digest(),
                                    .sizes = source_.givenSizes().values(),
                                    .records = records_.count(),
                                    .acceptedRecords = acceptedRecords_});
  counts_[records_.party()] = records_.count();
  counts_[plan::otherParty(records_.party())] = meeting_.peerRecords;
  report_.meet = {watch_.lap(), link.traffic()};
}

driver::PartyResult Party::run(transport::Link &link, const Standing &standing,
                               protocol::Share share, unsigned streams,
                               const Observer &observer) try {
  std::optional<Agenda> agenda;
  try {
    const Agenda::Request request = exchangeRosters(link, standing, share);
    backEnd_.choose(volumeOf(request), [&] { return agenda.emplace(source_, request).load(); });
  } catch (const Error &error) {
    // Unless the link has failed already, it is the peer's sizes that do not fit.
    if (error.fault() == Fault::Peer)
      link.giveUp(transport::Reason::Disagreement);
    throw;
  }
  backEnd_.requireUsable();
  for (Agenda::Part *part : agenda->parts()) {
    // One round's inputs travel while another's are in use.
    const double rounds = std::min<size_t>(part->size(), 2);
    backEnd_.requireRoom(rounds * part->mostBytesBesideLabels(),
                         protocol::workloadOf(part->series()).memoryLabels);
    part->checkInputs(records_);
  }
  report_.compile = {watch_.lap(), link.traffic() - report_.meet.bytes};
  if (observer.met)
    observer.met(peerToken_);
  observer.announce(*agenda);

  const protocol::RunOptions options{streams, [&](uint64_t done, uint64_t /*total*/) {
                                       if (observer.progress)
                                         observer.progress(report_.run.work.tableBytes + done,
                                                           agenda->load().bytes);
                                     }};
  for (Agenda::Part *part : agenda->parts())
    report_.run += runPart(link, *part, options, observer);
  if (agenda->parts().empty())
    protocol::partWithoutRun(link);
  options.progress(0, 0);
  report_.releaseSeconds = watch_.seconds() - report_.run.total().seconds;
  return {"", report_.run.device,
          fmt::format(R"({}, "waited_most": "{}")", agenda->formatCost(), report_.run.busy.most()),
          report_.json(), report_.summary()};
} catch (...) {
  link.giveUp(driver::reasonFor(std::current_exception()));
  throw;
}

Agenda::Request Party::exchangeRosters(transport::Link &link, const Standing &standing,
                                       protocol::Share share) {
  Agenda::Request request{
      .common = source_.givenSizes(), .share = share, .conflict = conflict_, .link = &link};
  driver::adoptPeerSizes(link, meeting_, source_, request.common);
  done_.resize(protocol::countPairs(counts_.alice, counts_.bob, conflict_));
  for (const Pair pair : standing.done)
    if (pair.alice < counts_.alice && pair.bob < counts_.bob)
      done_[numberOf(pair)] = 1;

  const plan::Party party = records_.party();
  request.tables[party] = records_.table(source_, request.common, conflict_);
  const protocol::Token token =
      tokens_ && !standing.isKept ? tokens_->make(standing.token) : standing.token;
  protocol::Roster peer = protocol::exchangeRosters(
      link, meeting_, {share, token, standing.peerToken, request.tables[party], done_},
      [&](const protocol::Token &earlier) { return tokens_ && tokens_->made(earlier); });
  peerToken_ = peer.token;
  request.tables[plan::otherParty(party)] = std::move(peer.sizes);
  std::ranges::transform(done_, peer.done, std::back_inserter(request.done), std::bit_and());
  return request;
}

protocol::RunStats Party::runPart(transport::Link &link, Agenda::Part &part,
                                  const protocol::RunOptions &options, const Observer &observer) {
  const protocol::Session session =
      protocol::agree(link, meeting_, plan::digest(part.plan()), part.plan().constants);
  protocol::Series series = part.series();
  series.inputOf = [&](size_t job) { return part.encodeInput(job, records_); };
  series.deliver = [&](size_t first, std::span<const SecretBits> outputs) {
    std::vector<Result> results;
    for (size_t i = 0; i < outputs.size(); ++i)
      if (done_[numberOf(part.pairOf(first + i))] == 0)
        part.describe(first + i, records_, outputs[i], results.emplace_back());
    if (!results.empty())
      observer.results(results);
  };
  const garble::Workload work = protocol::workloadOf(series);
  return protocol::runSeries(
      link, session, series,
      [&](const garble::Keys &keys) { return backEnd_.makeEngine(work, keys); }, options);
}

} // namespace wavegate::each
