#include "tools/wavegate/driver/back_end.h"

#include "runtime/cpu/engine.h"
#include "runtime/cpu/thread_pool.h"
#include "runtime/cuda/engine.h"

#include <algorithm>

namespace wavegate::driver {
namespace {

// Round figures: near the point where the choice flips, either is about as good.
constexpr double kCudaStartSeconds = 0.6;
constexpr double kCudaDependentGateSeconds = 2.4e-6;
constexpr double kCpuGatesPerThreadSecond = 30e6;

unsigned defaultThreads(bool sharesMachine) {
  const unsigned cores = cpu::ThreadPool::availableProcessors() / (sharesMachine ? 2 : 1);
  return std::max(1U, (cores + 1) / 2);
}

/// The AND gates that must run one after another, however many lanes there are.
double dependentGates(const Job &job) {
  const plan::Plan &plan = job.plan();
  double gates = 0;
  for (size_t stage = 0; stage < plan.stages.size(); ++stage) {
    uint32_t depth = 0;
    for (const plan::SlotClass &slots : plan.stages[stage].classes)
      depth = std::max(depth, plan.circuits[slots.circuit].andDepth());
    gates += static_cast<double>(job.schedule().stageTotals()[stage].slices) * depth;
  }
  return gates;
}

bool repaysCuda(const Job &job, unsigned threads) {
  const double cpuSeconds = job.schedule().totals().andGates / (kCpuGatesPerThreadSecond * threads);
  return cpuSeconds > kCudaStartSeconds &&
         cpuSeconds > kCudaStartSeconds + dependentGates(job) * kCudaDependentGateSeconds;
}

} // namespace

BackEnd::BackEnd(const BackEndOptions &options)
    : device_(options.device),
      threads_(options.threads != 0 ? options.threads : defaultThreads(options.sharesMachine)) {
  if (device_ == Device::Cuda)
    startCuda();
}

void BackEnd::requireUsable() const {
  if (device_ == Device::Cuda && !obstacle_.get().empty())
    fail(Fault::Machine, "no GPU is usable: {}", obstacle_.get());
}

void BackEnd::chooseFor(const Job &job) {
  if (device_ == Device::Auto && repaysCuda(job, threads_))
    startCuda();
}

std::unique_ptr<engine::Engine> BackEnd::makeEngine(const Job &job,
                                                    const engine::Keys &keys) const {
  requireUsable();
  try {
    if (obstacle_.valid() && obstacle_.get().empty())
      return cuda::makeEngine(job.schedule(), keys);
  } catch (const Error &) {
    // A GPU that was found may still be full or taken, which matters only if it was asked for.
    if (device_ == Device::Cuda)
      throw;
  }
  return cpu::makeEngine(job.schedule(), keys, {.threads = threads_});
}

void BackEnd::startCuda() {
  std::promise<std::string> obstacle;
  obstacle_ = obstacle.get_future();
  warmUp_ = std::async(std::launch::async, [obstacle = std::move(obstacle)]() mutable {
    const cuda::Probe probe = cuda::probe();
    obstacle.set_value(probe.usable ? "" : probe.text);
    if (probe.usable)
      cuda::warmUp();
  });
}

} // namespace wavegate::driver
