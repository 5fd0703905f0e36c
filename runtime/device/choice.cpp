#include "runtime/device/choice.h"

#include "runtime/device/cpu/instruction_set.h"
#include "runtime/support/error.h"
#include "runtime/support/machine.h"
#include "runtime/support/option_names.h"

#include <algorithm>

namespace wavegate::device {
namespace {

/// Before the plan says what a job costs, a GPU is started on a guess if the sizes multiply to this
/// much and the compiler takes this long. A wrong guess can delay the end by its start-up.
constexpr double kLargeVolume = 1e6;
constexpr std::chrono::milliseconds kSlowCompile{60};
/// A prepared run that gains less than this is not worth loading into a GPU.
constexpr double kGpuLoadedSeconds = 0.05;

} // namespace

Choice::Choice(Options options, std::span<const Device> available)
    : options_(std::move(options)), cpu_(available.back().name) {
  if (!options_.hasGates)
    options_.device = cpu_;
  if (options_.threads == 0)
    options_.threads = std::max(1U, (usableCores() / (options_.sharesMachine ? 2 : 1) + 1) / 2);
  for (const Device &device : available)
    if (!device.isCpu() && (isAuto() || options_.device == device.name))
      candidates_.push_back({device});
  wantsGpu_ = !isAuto() && !candidates_.empty();
  if (wantsGpu_)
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
  const auto seconds = [&, own = machine()](bool usesGpu) {
    return secondsWith({own.cores, own.threads, own.hasVaes, usesGpu});
  };
  wantsGpu_ =
      seconds(false) > seconds(true) + (options_.isPrepared ? kGpuLoadedSeconds : kGpuStartSeconds);
  if (wantsGpu_)
    std::ranges::for_each(candidates_, &Candidate::start);
}

Machine Choice::machine() const {
  return {usableCores(), options_.threads,
          cpu::usableInstructionSets().back() >= cpu::InstructionSet::VaesAvx2, wantsGpu_};
}

void Choice::requireRoom(double bytes, double deviceBytes) const {
  if (options_.hasGates && !wantsGpu_)
    bytes += deviceBytes;
  requireMemory(options_.sharesMachine ? 2 * bytes : bytes, "these sizes");
}

void Choice::use(double deviceBytes, const std::function<void(std::string_view)> &start) const {
  if (!wantsGpu_)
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
