#include "runtime/garble/device_choice.h"

#include "runtime/support/error.h"
#include "runtime/support/machine.h"
#include "runtime/support/option_names.h"

#include <fmt/format.h>

#include <algorithm>

namespace wavegate::garble {
namespace {

/// Before the plan says what a job costs, a GPU is started on a guess if the sizes multiply to this
/// much and the compiler takes this long. A wrong guess can delay the end by its start-up.
constexpr double kLargeVolume = 1e6;
constexpr std::chrono::milliseconds kSlowCompile{60};

unsigned defaultThreads(bool sharesMachine) {
  const unsigned cores = usableCores() / (sharesMachine ? 2 : 1);
  return std::max(1U, (cores + 1) / 2);
}

} // namespace

std::vector<std::string_view> deviceNames() {
  std::vector<std::string_view> names = {"auto"};
  for (const BackEnd &backEnd : backEnds())
    names.emplace_back(backEnd.name);
  return names;
}

void checkDeviceName(std::string_view name) {
  const std::vector<std::string_view> names = deviceNames();
  if (std::ranges::count(names, name) == 0)
    fail(Fault::Usage, "{} takes {} or {}, not '{}'", option("device"),
         fmt::join(names.begin(), names.end() - 1, ", "), names.back(), name);
}

DeviceChoice::DeviceChoice(DeviceOptions options, std::span<const BackEnd> available)
    : options_(std::move(options)), cpu_(available.back()) {
  checkDeviceName(options_.device);
  if (!options_.hasGates)
    options_.device = cpu_.name;
  if (options_.threads == 0)
    options_.threads = defaultThreads(options_.sharesMachine);
  for (const BackEnd &backEnd : available)
    if (!backEnd.isCpu() && (isAuto() || options_.device == backEnd.name))
      candidates_.push_back({&backEnd, !isAuto()});
  if (wantsGpu())
    candidates_[0].start();
}

void DeviceChoice::requireUsable() const {
  for (const Candidate &gpu : candidates_)
    if (!isAuto() && !gpu.probe.get().usable)
      fail(Fault::Machine, "no GPU is usable: {}; use {}", gpu.probe.get().text,
           option("device", "cpu"));
}

void DeviceChoice::choose(double volume, const std::function<device::Load()> &compile) {
  if (!isAuto()) {
    compile();
    return;
  }
  std::future<device::Load> compiled =
      std::async(volume >= kLargeVolume ? std::launch::async : std::launch::deferred, compile);
  if (compiled.wait_for(kSlowCompile) == std::future_status::timeout)
    std::ranges::for_each(candidates_, &Candidate::start);
  const device::Load load = compiled.get();
  const bool hasVaes =
      device::cpu::usableInstructionSets().back() >= device::cpu::InstructionSet::VaesAvx2;
  for (Candidate &gpu : candidates_) {
    gpu.isWanted = gpu.backEnd->repays(load, {options_.threads, usableCores(), hasVaes,
                                              options_.sharesMachine, options_.isPrepared});
    if (gpu.isWanted)
      gpu.start();
  }
}

void DeviceChoice::requireRoom(double bytes, uint64_t labels) const {
  if (options_.hasGates && !wantsGpu())
    bytes += static_cast<double>(labels) * sizeof(Block);
  requireMemory(options_.sharesMachine ? 2 * bytes : bytes, "these sizes");
}

std::unique_ptr<Engine> DeviceChoice::makeEngine(const Workload &work, const Keys &keys) const {
  requireUsable();
  std::string cause;
  for (const Candidate &gpu : candidates_) {
    try {
      if (gpu.isWanted && gpu.probe.get().usable)
        return gpu.backEnd->makeEngine(work, keys, {});
      if (gpu.isWanted && gpu.probe.get().isPresent)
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
  if (wantsGpu())
    requireMemory(static_cast<double>(work.memoryLabels) * sizeof(Block), "these sizes");
  return cpu_.makeEngine(work, keys, {.threads = options_.threads});
}

bool DeviceChoice::wantsGpu() const {
  return std::ranges::any_of(candidates_, &Candidate::isWanted);
}

void DeviceChoice::Candidate::start() {
  if (probe.valid())
    return;
  std::promise<device::Probe> promise;
  probe = promise.get_future();
  warmUp = std::async(std::launch::async, [gpu = backEnd, promise = std::move(promise)]() mutable {
    const device::Probe found = gpu->probe();
    promise.set_value(found);
    if (found.usable)
      gpu->warmUp();
  });
}

} // namespace wavegate::garble
