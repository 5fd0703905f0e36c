#include "runtime/garble/players.h"

#include "runtime/crypto/constant_time.h"
#include "runtime/crypto/random.h"
#include "runtime/support/machine.h"
#include "runtime/support/stopwatch.h"

#include <numeric>

namespace wavegate::garble {
namespace {

/// Long enough to hide the round trips for the next group's inputs. More jobs at once would push
/// each other out of a CPU's caches.
constexpr double kGroupSeconds = 0.5;
/// A GPU has room for more jobs, and leaves the link idle for some 30 ms between groups.
constexpr double kGpuGroupSeconds = 2;
constexpr uint32_t kMaxGroupJobs = 4096;
constexpr uint64_t kFirstGroupBytes = 64 << 20;
/// A fast link takes about as long for this as a GPU waits for the dependent gates of a slice.
constexpr uint64_t kWideSliceBytes = 1 << 20;

} // namespace

Labels SeededLabels::next(size_t count) {
  constexpr size_t kLabelsInCache = 1 << 12;
  Labels labels = ot::roomForLabels(count);
  for (size_t first = 0; first < count; first += kLabelsInCache) {
    const std::span part =
        std::span(labels).subspan(first, std::min(kLabelsInCache, count - first));
    stream_.xorInto(part);
    for (Block &label : part)
      label = label.withColour(0);
  }
  return labels;
}

void OpenGroup::splitPads() {
  const auto split = [](Labels &all, size_t kept) {
    Labels rest(all.begin() + kept, all.end());
    all.resize(kept);
    return rest;
  };
  pads = {split(labels.garbler, entries.garbler.size()),
          split(labels.evaluator, entries.evaluator.size())};
}

size_t Sections::blocksBefore(size_t section) const {
  return std::accumulate(lengths_.begin(), lengths_.begin() + section, size_t{0});
}

Labels Sections::gather(std::span<const Block> secrets, const OpenGroup &group,
                        size_t section) const {
  Labels blocks;
  for (size_t job = group.firstJob; job < group.firstJob + group.jobs.size(); ++job) {
    const auto own =
        secrets.subspan(job * blocksOfAJob() + blocksBefore(section), lengths_[section]);
    blocks.insert(blocks.end(), own.begin(), own.end());
  }
  return blocks;
}

void Sections::scatter(std::span<const Block> blocks, const OpenGroup &group, size_t section,
                       std::span<Block> secrets) const {
  for (size_t i = 0; i < group.jobs.size(); ++i)
    std::ranges::copy(blocks.subspan(i * lengths_[section], lengths_[section]),
                      secrets.begin() + (group.firstJob + i) * blocksOfAJob() +
                          blocksBefore(section));
}

TableRun::TableRun(const protocol::Run &run, JobCache &cache, const Options &options)
    : run_(run), cache_(cache), options_(options),
      parties_{options.scheme.garbler, otherParty(options.scheme.garbler)},
      role_(run.agreement.party == parties_.garbler ? Role::Garbler : Role::Evaluator),
      first_(cache.at(run.jobs.sizesOf(0))),
      workload_(workloadOf(cache, run.jobs.count, run.jobs.sizesOf)),
      wantedBytes_(kFirstGroupBytes) {
  if ((options.draft != nullptr || options.preparation != nullptr) &&
      options.scheme.garbling != Garbling::BeforeInputs)
    throw std::logic_error("stored tables cannot be garbled with the garbler's input");
  // A turn's tables arrive while the turn before it is still evaluated.
  const Division &division = options.scheme.division;
  if (!division.hasTurns() || role_ != Role::Evaluator)
    return;
  uint64_t ofWholeJobs = 0;
  uint64_t ofAPortion = 0;
  for (size_t job = 0; job < run.jobs.count; ++job) {
    const JobCache::Need &need = cache.needAt(run.jobs.sizesOf(job));
    ofWholeJobs += need.isPortion ? 0 : need.cost.gateBytes;
    ofAPortion = std::max(ofAPortion, need.isPortion ? need.cost.gateBytes : 0);
  }
  workload_.leastRingBytes = std::min(std::max(ofWholeJobs, ofAPortion),
                                      3 * kRowBytes * division.gatesOf(parties_.garbler));
}

void TableRun::exchangeStarts() {
  storage::Preparation *const preparation = options_.preparation;
  plan::Cost cost{};
  for (size_t job = 0; job < run_.jobs.count; ++job) {
    const auto &need = cache_.needAt(run_.jobs.sizesOf(job));
    cost += need.cost;
    if (options_.scheme.garbling == Garbling::WithInputs && !options_.isOfDualExecution)
      liveTransfers += need.transfers;
    tableBytes_ += need.cost.gateBytes;
  }
  const bool isOneOfTwo = options_.scheme.division.hasTurns() || options_.isOfDualExecution;
  Start own{.streams = {options_.streams, std::max(usableCores() / (isOneOfTwo ? 2 : 1), 1U),
                        static_cast<uint32_t>(run_.link.roundTrip().count())},
            .kind = options_.draft != nullptr ? RunKind::Preparing : RunKind::Live,
            .garbler = parties_.garbler == plan::Party::Bob,
            .jobs = run_.jobs.count,
            .tileSlices = options_.scheme.tiling.slices,
            .tableBytes = tableBytes_,
            .bytesSent = {cost.bytesSent[parties_.garbler], cost.bytesSent[parties_.evaluator]}};
  if (preparation != nullptr) {
    own.kind = RunKind::Prepared;
    own.firstPair = preparation->record().firstPair;
    own.preparation =
        protocol::deriveId("wavegate preparation", {as_bytes(std::span(preparation->record().id))});
  }
  crypto::fillRandom(as_writable_bytes(std::span(own.random)));
  crypto::makePublic(own.random);
  const Start peer = protocol::exchangePlain(run_.link, protocol::kStart, own);
  if (const std::optional<std::string> difference = differenceOf(own, peer))
    protocol::disagree(run_.link, *difference);

  if (preparation != nullptr) {
    // After a crash, one side may have spent jobs that the other has not.
    const uint64_t firstPair = std::max(own.firstPair, peer.firstPair);
    preparation->select(firstPair, run_.jobs.count, first_->tableBytes());
    nextGate_ = firstPair * first_->gateNumbers();
    return;
  }
  const bool garbles = role_ == Role::Garbler;
  const ByRole<const Start &> starts{garbles ? own : peer, garbles ? peer : own};
  salt = protocol::firstBlockOf(starts.garbler.random);
  id = protocol::deriveId("wavegate transfer", {as_bytes(std::span(run_.agreement.id)),
                                                as_bytes(std::span(starts.garbler.random)),
                                                as_bytes(std::span(starts.evaluator.random))});
  using Direction = transport::Stream::Direction;
  stream.emplace(run_.link, garbles ? Direction::Send : Direction::Receive,
                 transport::agreeOnConnections(own.streams, peer.streams, tableBytes_),
                 tableBytes_);
  run_.stats.streams = stream->connections();
}

void TableRun::startPartner(const crypto::Delta *delta) const {
  if (options_.partner != nullptr)
    options_.partner->start(delta);
}

void TableRun::startEngine(const Keys &keys) {
  const ScopedTimer timer(run_.stats.parts.engineStart);
  engine = options_.makeEngine(workload_, keys);
  run_.stats.device = engine->device();
  run_.stats.labelBytes = engine->labelBytes();
}

/// As many jobs as fit in the engine, and no more than make a group of `bytes` that is wide enough.
uint32_t TableRun::countJobs(size_t first, uint64_t bytes) const {
  uint32_t count = 0;
  uint64_t tableBytes = 0;
  uint64_t labels = 0;
  uint64_t slices = 0;
  for (; count < kMaxGroupJobs && run_.jobs.mayJoin(first, first + count); ++count) {
    const auto &need = cache_.needAt(run_.jobs.sizesOf(first + count));
    if (tableBytes > std::max(bytes, slices * kWideSliceBytes) ||
        labels + need.memoryLabels > workload_.memoryLabels)
      break;
    tableBytes += need.cost.gateBytes;
    labels += need.memoryLabels;
    slices = std::max(slices, need.slices);
  }
  return count;
}

size_t TableRun::agreeOnGroup(size_t first) {
  // A single run must not wait for this message, nor must a portion.
  if (first + 1 == run_.jobs.count || (run_.jobs.isPortion && run_.jobs.isPortion(first)))
    return 1;
  // The side with an engine knows how long a group takes.
  if (role_ == (options_.preparation != nullptr ? Role::Evaluator : Role::Garbler)) {
    const uint32_t count = countJobs(first, wantedBytes_);
    protocol::sendPlain(run_.link, protocol::kJobGroup, count);
    return count;
  }
  const auto count = protocol::receivePlain<uint32_t>(run_.link, protocol::kJobGroup);
  if (count == 0 || count > countJobs(first, UINT64_MAX))
    fail(Fault::Peer, "the peer sent a malformed size of a group of jobs");
  return count;
}

std::unique_ptr<OpenGroup> TableRun::layOut(size_t first, size_t count) {
  // Stored jobs are later spent in other groups.
  const bool isStored = options_.scheme.garbling == Garbling::BeforeInputs;
  JobGroup jobs(nextGate_, isStored ? JobGroup::Order::OneByOne : JobGroup::Order::SideBySide);
  for (size_t job = first; job < first + count; ++job)
    jobs.add(cache_.at(run_.jobs.sizesOf(job)));
  nextGate_ = jobs.endGate();
  auto group = std::make_unique<OpenGroup>(first, std::move(jobs));
  group->entries = {group->jobs.entryAddresses(parties_.garbler),
                    group->jobs.entryAddresses(parties_.evaluator)};
  return group;
}

void TableRun::compute(OpenGroup &group, const std::function<void(const Pipeline &)> &moveTables) {
  const Stopwatch watch;
  if (group.firstJob != 0)
    engine->clearLabels(group.jobs.zeroedLabels());
  engine->writeLabels(group.entries.garbler, group.labels.garbler);
  engine->writeLabels(group.entries.evaluator, group.labels.evaluator);
  group.entries = {};
  group.labels = {};
  // Tables that the engine holds need no buffer, and so no cuts.
  const uint64_t rows =
      run_.stats.tablesWereHeld ? std::max(rowsOfAJob(), kMaxBundleRows) : engine->buffer(0).size();
  const std::function<void(uint64_t)> progress = [this](uint64_t done) { report(done); };
  moveTables({run_.link, *engine, *group.jobs.chunks(rows, role_), group.jobs.tableBytes(),
              progress, counts, options_.partner});
  if (group.jobs[0].isCut())
    options_.partner->catchUp(kEndOfJob, *engine);
  const auto outputsOf = [&](plan::Party party) {
    const std::vector<uint32_t> addresses = group.jobs.outputAddresses(party);
    Labels labels(addresses.size());
    engine->readLabels(addresses, labels);
    return labels;
  };
  group.labels = {outputsOf(parties_.garbler), outputsOf(parties_.evaluator)};
  finishGroup(group, watch.seconds());
}

void TableRun::finishGroup(const OpenGroup &group, double seconds) {
  // The system's buffers make a short group look fast.
  constexpr double kMaxGrowth = 16;
  const double wantedSeconds = engine && engine->lookahead() > 0 ? kGpuGroupSeconds : kGroupSeconds;
  wantedBytes_ = group.jobs.tableBytes() * std::min(wantedSeconds / seconds, kMaxGrowth);
  bytesDone_ += group.jobs.tableBytes();
}

TimeSheet TableRun::ownSheet() const {
  const auto whole = [](double seconds) {
    return static_cast<uint64_t>(1e6 * std::max(seconds, 0.0));
  };
  const double tables = run_.stats.tables.seconds;
  if (!stream)
    return {.working = whole(tables)};
  return {whole(run_.stats.parts.engineStart + tables - counts.waitingForLink),
          whole(stream->busySeconds()), whole(tables - stream->busySeconds())};
}

void TableRun::finish(const std::function<void()> &commit) {
  protocol::RunStats &stats = run_.stats;
  stats.work = {counts.slots, counts.slices, counts.andGates, counts.tableBytes};
  stats.parts.waitingForLink = counts.waitingForLink;
  stats.parts.waitingForEngine = counts.waitingForEngine;
  const auto receive = [&] {
    return protocol::receivePlain<TimeSheet>(run_.link, protocol::kTimeSheet);
  };
  if (role_ == Role::Garbler)
    stats.busy = compareSheets(ownSheet(), receive());
  commit();
  protocol::sendPlain(run_.link, protocol::kTimeSheet, ownSheet());
  if (role_ == Role::Evaluator)
    stats.busy = compareSheets(receive(), ownSheet());
}

ByRole<size_t> TableRun::entryBits() const {
  const schedule::Schedule &schedule = first_->schedule();
  return {schedule.entryBitCount(parties_.garbler), schedule.entryBitCount(parties_.evaluator)};
}

ByRole<size_t> TableRun::outputBits() const {
  const schedule::Schedule &schedule = first_->schedule();
  return {schedule.outputBitCount(parties_.garbler), schedule.outputBitCount(parties_.evaluator)};
}

} // namespace wavegate::garble
