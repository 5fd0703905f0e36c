#include "tools/wavegate/driver/forecast.h"

#include <algorithm>
#include <map>

namespace wavegate::driver {
namespace {

// Round figures from docs/performance.md: near the point where the choice flips, either will do.
constexpr double kCudaStartSeconds = 0.6;
/// A prepared run that the CPU ends sooner than this is not worth loading into a GPU.
constexpr double kCudaLoadedSeconds = 0.05;
constexpr double kCudaDependentGateSeconds = 2.5e-6;
constexpr double kCudaStepSeconds = 4e-6;
constexpr double kAesNiBytesPerThreadSecond = 0.6e9;
constexpr double kVaesBytesPerThreadSecond = 1.2e9;
constexpr double kTlsBytesPerCoreSecond = 0.65e9;

} // namespace

Load loadOf(const plan::Plan &plan, const schedule::Schedule &schedule) {
  std::map<std::pair<const plan::Stage *, uint32_t>, double> steps;
  for (size_t number = 0; number < plan.stages.size(); ++number) {
    const plan::Stage &stage = plan.stages[number];
    uint32_t depth = 0;
    for (const plan::SlotClass &slots : stage.classes)
      depth = std::max(depth, plan.circuits[slots.circuit].andDepth());
    const double slices =
        stage.pace == plan::Pace::Ahead ? 0 : schedule.stageTotals()[number].slices;
    double &seconds = steps[{plan::wavefrontOf(plan, number).data(), stage.step}];
    seconds = std::max(seconds, slices * (kCudaStepSeconds + depth * kCudaDependentGateSeconds));
  }
  double sum = 0;
  for (const auto &[step, seconds] : steps)
    sum += seconds;
  return {schedule.totals().tableBytes, sum};
}

bool repaysCuda(const Load &load, const Circumstances &machine) {
  const double bytes = load.tableBytes;
  const double cpu = bytes / machine.threads /
                     (machine.hasVaes ? kVaesBytesPerThreadSecond : kAesNiBytesPerThreadSecond);
  if (machine.isPrepared)
    return cpu > kCudaLoadedSeconds && cpu > load.chainSeconds;
  const double parties = machine.sharesMachine ? 2 : 1;
  const double link = bytes / machine.cores / kTlsBytesPerCoreSecond * parties / 2;
  return cpu > kCudaStartSeconds &&
         cpu > kCudaStartSeconds + std::max(link, parties * load.chainSeconds);
}

} // namespace wavegate::driver
