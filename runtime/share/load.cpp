#include "runtime/share/load.h"

#include "runtime/schedule/layout.h"
#include "runtime/share/strand.h"

#include <cmath>
#include <map>

namespace wavegate::share {
namespace {

// Round figures in seconds, from the runs in docs/performance.md.
constexpr double kLaneOp = 0.008e-9;   ///< An op on one lane of a wide bundle.
constexpr double kLaneMove = 0.15e-9;  ///< A Load or a Store, besides that.
constexpr double kLaneAnd = 0.1e-9;    ///< An AND with the peer, besides that.
constexpr double kBundleOp = 5e-9;     ///< An op on a bundle, however narrow.
constexpr double kCipherByte = 1.6e-9; ///< Sending a byte and receiving one.
constexpr double kExchange = 10e-6;    ///< The system calls of an exchange, and waking up.
/// The unused bits of a message's last words.
constexpr uint64_t kBytesOfAnExchange = 8;

constexpr double kCotsPerGpuSecond = 6e9;

/// On one thread.
double cotsPerSecond(const device::Machine &machine) {
  return !machine.hasFastCache ? 23e6 : machine.hasVaes ? 110e6 : 60e6;
}

/// Slots of one step need nothing of each other, so strands can take them with no word between
/// them.
uint64_t countSwaths(const StageCode &stage, const schedule::Totals &totals) {
  constexpr uint64_t kSlotsWorthASwath = 1024;
  constexpr uint64_t kLaneOpsWorthASwath = 1 << 22; // About as long as starting a thread.
  uint64_t ops = 0;
  for (size_t i = 0; i < stage.classes.size(); ++i)
    ops += totals.classSlots[i] * stage.classes[i].ops.size();
  const uint64_t swaths = std::min(totals.slots / kSlotsWorthASwath, ops / kLaneOpsWorthASwath);
  return totals.steps == 1 ? std::max<uint64_t>(swaths, 1) : 1;
}

} // namespace

void Load::add(const Load &other, uint64_t times) {
  ands.add(other.ands, times);
  exchanges = std::max(exchanges, other.exchanges);
  seconds += other.seconds * times;
  levelSeconds = std::max(levelSeconds, other.levelSeconds);
  wordLevels += other.wordLevels * times;
  mostSwaths = std::max(mostSwaths, other.mostSwaths);
}

Load loadOf(const Code &code, const schedule::Schedule &schedule, size_t first, size_t count) {
  const schedule::Layout &layout = schedule.layout();
  Load load;
  uint64_t aheadDepth = 0;
  uint64_t slices = 0;
  std::map<uint32_t, uint64_t> steps; // The exchanges of each, if they do not overlap.
  uint64_t depth = 0;
  uint64_t interval = 0;
  for (size_t number = first; number < first + count; ++number) {
    const StageCode &stage = code[number];
    const schedule::Totals &totals = schedule.stageTotals()[number];
    uint64_t deepest = 0;
    for (size_t i = 0; i < stage.classes.size(); ++i) {
      const ClassCode &slots = stage.classes[i];
      const double lanes = totals.classSlots[i];
      if (lanes == 0)
        continue;
      const uint64_t ands = slots.ands.triples + slots.ands.products;
      load.ands.add(slots.ands, totals.classSlots[i]);
      load.seconds +=
          lanes * (slots.ops.size() * kLaneOp + slots.moves * kLaneMove + ands * kLaneAnd);
      load.levelSeconds += std::min<double>(totals.steps, 2 * lanes / totals.classWidestRuns[i]) *
                           slots.ops.size() * kBundleOp;
      load.wordLevels += lanes / kWordBits * slots.registers * slots.depth();
      deepest = std::max<uint64_t>(deepest, ands > 0 ? slots.depth() : 0);
    }
    const plan::Stage &source = layout.plan.stages[number];
    if (source.pace == plan::Pace::Ahead) {
      aheadDepth = std::max(aheadDepth, deepest);
    } else if (stage.waitsForEachStep) {
      const uint64_t own =
          totals.slices * deepest +
          (totals.steps - totals.slices) * std::min<uint64_t>(stage.interval, deepest);
      uint64_t &step = steps[source.step];
      step = source.pace == plan::Pace::Serial ? step + own : std::max(step, own);
    } else if (deepest > 0) {
      depth = std::max(depth, deepest);
      interval = std::min<uint64_t>(stage.interval, depth);
      slices = std::max(slices, totals.slices);
    }
  }
  const schedule::WavefrontLayout &wavefront = layout.wavefronts[layout.stages[first].wavefront];
  const uint64_t laterTasks =
      std::max<int64_t>(wavefront.slices.count() - 1, 0) / wavefront.taskSlices;
  load.exchanges = aheadDepth + laterTasks * (aheadDepth - std::min(aheadDepth, interval));
  if (slices > 0)
    load.exchanges += (slices - 1) * interval + depth;
  for (const auto &[step, exchanges] : steps)
    load.exchanges += exchanges;
  if (count == 1)
    load.mostSwaths = countSwaths(code[first], schedule.stageTotals()[first]);
  return load;
}

uint64_t exchangesOf(const Load &load, size_t strands) {
  if (load.exchanges == 0)
    return 0;
  return std::max<uint64_t>(load.exchanges, load.wordLevels / strands / kStrandWords);
}

uint64_t bytesOf(const Load &load, size_t strands) {
  return load.ands.bytes() + exchangesOf(load, strands) * strands * kBytesOfAnExchange;
}

double secondsSideBySide(std::initializer_list<double> parts) {
  double cubes = 0;
  for (const double seconds : parts)
    cubes += seconds * seconds * seconds;
  return std::cbrt(cubes);
}

double secondsOfGates(const Load &load, size_t strands, const protocol::Setting &setting) {
  const double bytes = bytesOf(load, strands);
  const double onLink = 8 * bytes / setting.link.slowerRate();
  const double ofAStrand =
      exchangesOf(load, strands) * (setting.link.roundTripSeconds / 2 + kExchange) +
      load.levelSeconds + (load.seconds + bytes * kCipherByte + onLink) / strands;
  return std::max(ofAStrand, onLink);
}

double secondsOfSupply(uint64_t cots, plan::Party sender, const protocol::Setting &setting) {
  const ot::SilentBytes bytes = ot::silentBytes(cots);
  double seconds = 8.0 * bytes.ofSender / setting.link.rateFrom(sender);
  for (const device::Machine &machine : {setting.machines.alice, setting.machines.bob})
    seconds = std::max(seconds, machine.usesGpu
                                    ? cots / kCotsPerGpuSecond * (setting.sharesMachine ? 2 : 1)
                                    : cots / cotsPerSecond(machine) / machine.threads);
  return seconds;
}

double secondsToStartSupply(uint64_t cots, plan::Party sender, const protocol::Setting &setting) {
  constexpr double kBaseTransferSeconds = 0.03;
  return cots == 0 ? 0
                   : kBaseTransferSeconds + 8.0 * ot::silentBytes(cots).ofReceiver /
                                                setting.link.rateFrom(otherParty(sender));
}

double secondsOfCores(const Load &load, size_t strands, uint64_t cots,
                      const protocol::Setting &setting) {
  const double gates = load.seconds + bytesOf(load, strands) * kCipherByte +
                       strands * (load.levelSeconds + exchangesOf(load, strands) * kExchange / 2);
  double seconds = 0;
  for (const device::Machine &machine : {setting.machines.alice, setting.machines.bob})
    seconds = std::max(seconds, (gates + (machine.usesGpu ? 0 : cots / cotsPerSecond(machine))) /
                                    machine.cores * (setting.sharesMachine ? 2 : 1));
  return seconds;
}

} // namespace wavegate::share
