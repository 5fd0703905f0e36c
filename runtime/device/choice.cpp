#include "runtime/device/choice.h"

#include "runtime/device/cpu/instruction_set.h"
#include "runtime/support/error.h"
#include "runtime/support/machine.h"
#include "runtime/support/option_names.h"

#include <algorithm>
#include <bit>

namespace wavegate::device {
namespace {

/// Before the plan says what a job costs, a GPU is started on a guess if the volume is large and
/// the compiler takes this long. A wrong guess can delay the end by its start-up.
constexpr std::chrono::milliseconds kSlowCompile{60};
/// A prepared run that gains less than this is not worth loading into a GPU.
constexpr double kGpuLoadedSeconds = 0.05;
/// Pinning and releasing the buffers of engines on a GPU that has started.
constexpr double kGpuEngineSeconds = 0.35;

} // namespace

Machine describe(const Options &options, std::span<const Device> available) {
  Machine machine{usableCores(), options.threads,
                  cpu::usableInstructionSets().back() >= cpu::InstructionSet::VaesAvx2};
  machine.hasFastCache = cpu::hasFastCache();
  machine.spareMebibytes = std::bit_floor(std::min<uint64_t>(spareMemory() >> 20, UINT32_MAX));
  if (machine.threads == 0)
    machine.threads = std::max(1U, (machine.cores / (options.sharesMachine ? 2 : 1) + 1) / 2);
  for (const Device &device : available) {
    if (device.isCpu() || !options.hasGates)
      continue;
    machine.usesGpu |= options.device == device.name;
    machine.mayUseGpu |= machine.usesGpu || (options.device == "auto" && device.isLikely());
  }
  return machine;
}

Choice::Choice(Options options, std::span<const Device> available)
    : options_(std::move(options)), machine_(describe(options_, available)),
      cpu_(available.back().name) {
  for (const Device &device : available)
    if (options_.hasGates && !device.isCpu() && (isAuto() || options_.device == device.name))
      candidates_.push_back({device});
  if (machine_.usesGpu)
    candidates_[0].start();
}

void Choice::requireUsable() const {
  for (const Candidate &gpu : candidates_)
    if (!isAuto() && !gpu.probe.get().usable)
      fail(Fault::Machine, "no GPU is usable: {}; use {}", gpu.probe.get().text,
           option("device", "cpu"));
}

void Choice::startDuring(double volume, const std::function<void()> &compile) {
  std::future<void> compiled = std::async(
      isAuto() && volume >= kLargeVolume ? std::launch::async : std::launch::deferred, compile);
  if (compiled.wait_for(kSlowCompile) == std::future_status::timeout)
    std::ranges::for_each(candidates_, &Candidate::start);
  compiled.get();
}

void Choice::settle(const std::function<double(const Machine &)> &secondsWith) {
  if (!isAuto() || candidates_.empty())
    return;
  const auto seconds = [&](bool usesGpu, bool garblesOnCpu = false) {
    Machine machine = machine_;
    machine.usesGpu = machine.mayUseGpu = usesGpu;
    machine.garblesOnCpu = garblesOnCpu;
    return secondsWith(machine);
  };
  const double onGpu = seconds(true);
  machine_.usesGpu =
      seconds(false) > onGpu + (options_.isPrepared ? kGpuLoadedSeconds : kGpuStartSeconds);
  machine_.garblesOnCpu =
      machine_.usesGpu && !options_.isPrepared && seconds(true, true) < onGpu + kGpuEngineSeconds;
  if (machine_.usesGpu)
    std::ranges::for_each(candidates_, &Candidate::start);
}

void Choice::requireRoom(double bytes, double deviceBytes) const {
  if (options_.hasGates && !machine_.garblesOnGpu())
    bytes += deviceBytes;
  requireMemory(options_.sharesMachine ? 2 * bytes : bytes, "these sizes");
}

void Choice::use(double deviceBytes, const std::function<void(std::string_view)> &start) const {
  if (!machine_.usesGpu)
    return start(cpu_);
  requireUsable();
  std::string cause;
  for (const Candidate &gpu : candidates_) {
    try {
      if (gpu.probe.get().usable)
        return start(gpu.device.name);
      if (gpu.probe.get().isPresent)
        cause = gpu.probe.get().text;
    } catch (const Error &error) {
      // A GPU that was found may still be full or taken.
      if (!isAuto())
        throw;
      cause = error.what();
    }
  }
  if (!cause.empty() && options_.notice && !hasNoticed_.exchange(true))
    options_.notice(fmt::format("running on the CPU: {}", cause));
  requireMemory(deviceBytes, "these sizes");
  start(cpu_);
}

void Choice::Candidate::start() {
  if (probe.valid())
    return;
  std::promise<Probe> promise;
  probe = promise.get_future();
  warmUp = std::async(std::launch::async, [gpu = device, promise = std::move(promise)]() mutable {
    const Probe found = gpu.probe();
    promise.set_value(found);
    if (found.usable)
      gpu.warmUp();
  });
}

} // namespace wavegate::device
