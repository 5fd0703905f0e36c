#include "runtime/mix/figures.h"

#include "runtime/garble/garbling.h"
#include "runtime/mix/large_slots.h"
#include "runtime/ot/cot.h"

#include <cmath>
#include <numeric>

namespace wavegate::mix {
namespace {

using garble::Division;
using plan::kParties;
using plan::Party;
using protocol::Setting;

constexpr size_t kSamplesOfAKind = 8;
constexpr double kBytesOfAGate = 2 * garble::kRowBytes;
/// A flight also waits behind the tables that are queued in its direction.
constexpr double kQueueSeconds = 4e-3;
/// Those of a garbled run, and the starts, transfers and time sheets of a second garbling or of
/// the supplies.
constexpr uint64_t kFixedRounds = 14;

void putOnShares(Division &division, size_t first, size_t count) {
  for (size_t stage = first; stage < first + count; ++stage)
    division.sharedStages.insert(stage);
}

/// A few jobs, the largest first, and how many each stands for. The jobs are sorted by the product
/// of their sizes, and cut into runs that each have a small part both of the jobs and of that
/// volume.
std::vector<std::pair<size_t, uint64_t>> sample(const protocol::Jobs &jobs) {
  std::vector<std::pair<double, size_t>> sorted(jobs.count);
  double total = 0;
  for (size_t job = 0; job < jobs.count; ++job) {
    double volume = 1;
    for (const int64_t size : jobs.sizesOf(job))
      volume *= size + 1.0;
    sorted[job] = {volume, job};
    total += volume;
  }
  std::ranges::sort(sorted, std::greater());
  std::vector<std::pair<size_t, uint64_t>> samples;
  for (size_t first = 0, end = 0; first < jobs.count; first = end) {
    for (double part = 0; end < jobs.count && part < 1.0 / kSamplesOfAKind; ++end)
      part += std::max(sorted[end].first / total, 1.0 / jobs.count);
    samples.emplace_back(sorted[(first + end) / 2].second, end - first);
  }
  return samples;
}

/// A ring of slices hands over the slices that are still to be read. Of any other store, about half
/// is read in the other garbling.
void countHandOvers(const schedule::Schedule &schedule, const Border &border, size_t number,
                    double &bitsOfATurn, double &bitsOnce) {
  const plan::Plan &plan = schedule.plan();
  const plan::Stage &stage = plan.stages[number];
  const double bits = border.crossingBits(schedule, {number, 1});
  uint32_t window = 0;
  for (const size_t store : plan::storesWrittenBy({&stage, 1}))
    window = std::max(window, plan.stores[store].window);
  if (window > 0 && stage.pace != plan::Pace::Ahead)
    bitsOfATurn += bits / std::max<double>(schedule.stageTotals()[number].slices, 1) * (window - 1);
  else
    bitsOnce += bits / 2;
  if (stage.indices.empty() && !stage.computedBy)
    bitsOnce += wiresBetweenPieces(plan.circuits[stage.classes[0].circuit]) / 2.0;
}

} // namespace

SharedPart::SharedPart(const share::Code &code, const schedule::Schedule &schedule,
                       const Border &border, StageRange stages)
    : load(share::loadOf(code, schedule, stages.first, stages.count)),
      crossingBits(border.crossingBits(schedule, stages)) {
  // A conversion takes one more flight, and more of a core than any gate.
  constexpr double kSecondsOfAConversion = 15e-9;
  const schedule::Layout &layout = schedule.layout();
  const auto &wavefront = layout.wavefronts[layout.stages[stages.first].wavefront];
  load.exchanges +=
      1 + (stages.count < wavefront.stages.size() ? wavefront.slices.count() / wavefront.taskSlices
                                                  : 0);
  load.seconds += crossingBits * kSecondsOfAConversion;
  for (const schedule::Totals &stage : schedule.stageTotals().subspan(stages.first, stages.count))
    andGates += stage.andGates;
}

void SharedPart::append(const SharedPart &later, uint64_t times) {
  const share::Load before = load;
  load.add(later.load, times);
  load.exchanges = before.exchanges + times * later.load.exchanges;
  load.levelSeconds = before.levelSeconds + times * later.load.levelSeconds;
  andGates += times * later.andGates;
  crossingBits += times * later.crossingBits;
}

Figures::Figures(const plan::Plan &plan, const protocol::Jobs &jobs) : jobs_(jobs.count) {
  for (size_t first = 0; first < plan.stages.size(); first += wavefrontOf(plan, first).size())
    firstStages_.push_back(first);
  garble::JobCache cache(plan, {.tiling = tilingOf({.sharedStages = {0}})});
  const share::Code code = share::assemble(plan, Party::Alice);
  const Border inTurns(plan, {.turnGates = {1, 1}});
  for (const auto &[number, count] : sample(jobs)) {
    const auto garbled = cache.at(jobs.sizesOf(number));
    const schedule::Schedule &schedule = garbled->schedule();
    Job &job = samples_.emplace_back();
    job.count = count;
    job.portions = schedule.portionCount();
    job.chainSeconds = garbled->chainSeconds();
    job.andGates = schedule.totals().andGates;
    for (const Party party : kParties) {
      job.entryBits += schedule.entryBitCount(party);
      job.outputBits += schedule.outputBitCount(party);
    }
    for (const size_t first : firstStages_) {
      std::vector<StageRange> ranges = waysToShare(plan, first);
      ranges.insert(ranges.begin(), {first, 0});
      std::vector<Way> &ways = job.wavefronts.emplace_back();
      for (const StageRange stages : ranges) {
        Way &way = ways.emplace_back(stages.count);
        Division alone;
        putOnShares(alone, first, stages.count);
        if (stages.count > 0)
          way.shared = {code, schedule, Border(plan, alone), stages};
        if (schedule.streams(first))
          way.shared.load.exchanges *= job.portions;
        for (size_t stage = first + stages.count; stage < first + wavefrontOf(plan, first).size();
             ++stage) {
          way.tableBytes += garbled->stageTotals(stage).tableBytes;
          countHandOvers(schedule, inTurns, stage, way.bitsOfATurn, way.bitsOnce);
        }
      }
    }
  }
}

const Figures::Way &Figures::wayOf(const Job &job, size_t wavefront,
                                   const Division &division) const {
  const std::vector<Way> &ways = job.wavefronts[wavefront];
  return *std::ranges::find_if(ways.rbegin(), ways.rend(), [&](const Way &way) {
    return way.sharedCount == 0 ||
           division.sharedStages.contains(firstStages_[wavefront] + way.sharedCount - 1);
  });
}

double Figures::tableBytesOf(const Division &division) const {
  double bytes = 0;
  for (const Job &job : samples_)
    for (size_t wavefront = 0; wavefront < firstStages_.size(); ++wavefront)
      bytes += job.count * wayOf(job, wavefront, division).tableBytes;
  return bytes;
}

double Figures::handOverBytes(const Division &division) const {
  if (!division.hasTurns())
    return 0;
  const double turnBytes = kBytesOfAGate * (division.turnGates[0] + division.turnGates[1]) / 2;
  double bits = 0;
  for (const Job &job : samples_) {
    if (division.sharedStages.empty() && job.andGates < division.leastCutGates)
      continue;
    for (size_t wavefront = 0; wavefront < firstStages_.size(); ++wavefront) {
      const Way &way = wayOf(job, wavefront, division);
      bits += job.count * (way.bitsOnce + way.bitsOfATurn * way.tableBytes / turnBytes);
    }
  }
  return sizeof(Block) * bits;
}

/// Stages that run ahead do so beside the tables, which wait for a whole wavefront on shares.
Pick Figures::weigh(const Division &division, const Setting &setting) const {
  Setting queued = setting;
  queued.link.roundTripSeconds += 2 * kQueueSeconds;
  SharedPart shared;
  double sharing = 0;
  double waiting = 0;
  double chain = 0;
  double labels = 0;
  double allTransfers = 0;
  double andGates = 0;
  for (const Job &job : samples_) {
    const double scale = job.count;
    for (size_t wavefront = 0; wavefront < firstStages_.size(); ++wavefront) {
      const Way &way = wayOf(job, wavefront, division);
      if (way.sharedCount == 0)
        continue;
      const bool isWhole = &way == &job.wavefronts[wavefront].back();
      const double seconds =
          std::max({share::secondsOfGates(way.shared.load, 1, isWhole ? setting : queued),
                    share::secondsOfSupply(way.shared.cots(), senderOfTriples(division), setting),
                    share::secondsOfCores(way.shared.load, 1, way.shared.cots(), setting)});
      sharing += seconds * scale;
      waiting += isWhole ? seconds * scale : 0;
      shared.append(way.shared, job.count);
    }
    const bool isCut =
        !division.sharedStages.empty() ||
        (division.hasTurns() && (job.andGates >= division.leastCutGates || job.portions > 1));
    const double portions =
        job.portions > 1 && division.hasTurns() ? 2 * job.portions : job.portions;
    // A job that runs alone waits for its inputs and for the flights at its ends.
    waiting += isCut ? 2.5 * scale * portions * (setting.link.roundTripSeconds + kQueueSeconds) : 0;
    chain = isCut ? chain + scale * job.chainSeconds : std::max(chain, job.chainSeconds);
    // A garbler's entries take no bytes.
    labels += scale * job.outputBits * sizeof(Block) / 2;
    allTransfers += scale * job.entryBits / (isCut && division.hasTurns() ? 1 : 2);
    andGates += scale * job.andGates;
  }

  const double tables = tableBytesOf(division);
  const double period = division.turnGates[0] + division.turnGates[1];
  const uint64_t cots = shared.cots();
  const ot::SilentBytes supply = ot::silentBytes(cots);
  const ot::SilentBytes transfers = ot::bytesOfTransfers(allTransfers);
  labels += (transfers.ofSender + transfers.ofReceiver) / 2.0;
  const double besideTables = handOverBytes(division) + labels + share::bytesOf(shared.load, 1) +
                              supply.ofSender / 2.0 + supply.ofReceiver;
  Pick pick{division};
  pick.cost = {.rounds = kFixedRounds + shared.load.exchanges / 2,
               .andGates = static_cast<uint64_t>(andGates),
               .gateBytes = static_cast<uint64_t>(tables + 2.0 * shared.load.ands.bytes())};
  for (const Party party : kParties)
    pick.cost.bytesSent[party] = tables * division.gatesOf(party) / period + besideTables;
  const double onLink = plan::Cost{pick.cost.bytesSent}.secondsOn(setting.link);

  // Only one turn is evaluated at a time, and the last when all tables have arrived.
  Setting ofAnEngine = setting;
  for (const Party party : kParties)
    if (uint32_t &threads = ofAnEngine.machines[party].threads; division.hasTurns())
      threads = (threads + 1) / 2;
  double computing = garble::secondsOfTables(tables, ofAnEngine);
  if (setting.machines.alice.garblesOnGpu() || setting.machines.bob.garblesOnGpu())
    computing = std::max(computing, chain * (setting.sharesMachine ? 2 : 1));
  const double turns = division.hasTurns() ? std::max(2 * tables / kBytesOfAGate / period, 2.0) : 0;
  const double lastTurn = turns > 0 ? computing / turns : 0;
  computing += turns * (setting.link.roundTripSeconds / 2 + kQueueSeconds / 2);
  if (setting.sharesMachine)
    computing += share::secondsOfCores(shared.load, 1, shared.cots(), setting);

  // Each garbling has base transfers for its inputs and for its hand-overs, one after the other.
  const double baseTransfers = (division.hasTurns() ? 4 : 1) + (cots > 0 ? 2 : 0);
  constexpr double kBaseTransferSeconds = 0.025;
  pick.seconds = std::max(std::max(onLink + lastTurn, computing) + waiting, sharing) +
                 kFixedRounds * setting.link.roundTripSeconds +
                 baseTransfers * kBaseTransferSeconds +
                 share::secondsToStartSupply(cots, senderOfTriples(division), setting);
  return pick;
}

/// Both directions stay full while a turn's tables take longer than two turns' evaluation and two
/// flights. Longer turns hand over less, but an evaluator must hold one.
void Figures::fitTurns(Division &division, const Setting &setting) const {
  constexpr double kLeastTurnBytes = 48e6;
  constexpr double kMostTurnBytes = 256e6;
  constexpr double kRoundTripsATurn = 8;
  if (!division.hasTurns())
    return;
  const double rates = setting.link.rateFrom(Party::Alice) + setting.link.rateFrom(Party::Bob);
  const double seconds = kRoundTripsATurn * (setting.link.roundTripSeconds + 2 * kQueueSeconds);
  // A job that is no sample may be far larger than all of them.
  const double tables = jobs_ > samples_.size() ? INFINITY : tableBytesOf(division);
  const double period =
      std::min(std::clamp(rates / 8 * seconds, 2 * kLeastTurnBytes, 2 * kMostTurnBytes), tables);
  for (const Party party : kParties)
    division.turnGates[party == Party::Bob] =
        1 + period / kBytesOfAGate * setting.link.rateFrom(party) / rates;
  // Many small jobs divide evenly as they are.
  constexpr size_t kJobsToDivideWhole = 16;
  division.leastCutGates = jobs_ >= kJobsToDivideWhole ? period / kBytesOfAGate / 2 : 0;
}

/// Tries each way of each wavefront in turn, and keeps what helps. The wavefront with the most
/// tables keeps some, since sharing everything is a protocol of its own.
Pick Figures::improve(Division division, const Setting &setting) const {
  const std::vector<std::vector<Way>> &wavefronts = samples_[0].wavefronts;
  const auto bytesOf = [&](size_t wavefront) { return wavefronts[wavefront][0].tableBytes; };
  std::vector<size_t> order(wavefronts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t each) { return std::pair(-bytesOf(each), each); });
  fitTurns(division, setting);
  Pick best = weigh(division, setting);
  // Only the largest can matter, and each trial weighs them all.
  constexpr size_t kMostTried = 32;
  for (const size_t wavefront : std::span(order).first(std::min(order.size(), kMostTried))) {
    const Division before = best.division;
    const std::vector<Way> &ways = wavefronts[wavefront];
    for (size_t way = 1; way + (wavefront == order[0]) < ways.size(); ++way) {
      Division trial = before;
      putOnShares(trial, firstStages_[wavefront], ways[way].sharedCount);
      fitTurns(trial, setting);
      constexpr double kWorthwhilePart = 0.99;
      if (Pick pick = weigh(trial, setting); pick.seconds < kWorthwhilePart * best.seconds)
        best = std::move(pick);
    }
  }
  return best;
}

Pick Figures::pickTurns(const Setting &setting) const {
  return improve({.turnGates = {1, 1}}, setting);
}

std::optional<Pick> Figures::pickMix(const Setting &setting, Party usual) const {
  constexpr double kMuchFaster = 1.5;
  const Party other = otherParty(usual);
  const Party garbler =
      setting.link.rateFrom(other) > kMuchFaster * setting.link.rateFrom(usual) ? other : usual;
  // With one garbler, the length of a turn only bounds a group of whole jobs.
  constexpr uint64_t kGates = 1 << 21;
  Division division;
  division.turnGates[garbler == Party::Bob] = kGates;
  Pick pick = improve(division, setting);
  if (pick.division.sharedStages.empty() && garbler == usual)
    return std::nullopt;
  return pick;
}

} // namespace wavegate::mix
