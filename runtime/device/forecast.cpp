#include "runtime/device/forecast.h"

#include <algorithm>

namespace wavegate::device {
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

double secondsOfStep(uint32_t andDepth) {
  return kCudaStepSeconds + andDepth * kCudaDependentGateSeconds;
}

bool repaysCuda(const Load &load, const Circumstances &machine) {
  const double bytes = load.bytes;
  const double cpu = bytes / machine.threads /
                     (machine.hasVaes ? kVaesBytesPerThreadSecond : kAesNiBytesPerThreadSecond);
  if (machine.isPrepared)
    return cpu > kCudaLoadedSeconds && cpu > load.chainSeconds;
  const double parties = machine.sharesMachine ? 2 : 1;
  const double link = bytes / machine.cores / kTlsBytesPerCoreSecond * parties / 2;
  return cpu > kCudaStartSeconds &&
         cpu > kCudaStartSeconds + std::max(link, parties * load.chainSeconds);
}

} // namespace wavegate::device
