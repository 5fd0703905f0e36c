#include "tools/wavegate/driver/back_end.h"

#include "runtime/cpu/engine.h"
#include "runtime/support/cores.h"
#include "tools/wavegate/driver/memory_need.h"

#include <algorithm>

namespace wavegate::driver {
namespace {

/// Before the plan says what a job costs, CUDA is started on a guess if the sizes multiply to this
/// much and the compiler takes this long. A wrong guess can delay the end by CUDA's start-up.
constexpr double kLargeVolume = 1e6;
constexpr std::chrono::milliseconds kSlowCompile{60};

unsigned defaultThreads(bool sharesMachine) {
  const unsigned cores = usableCores() / (sharesMachine ? 2 : 1);
  return std::max(1U, (cores + 1) / 2);
}

} // namespace

BackEnd::BackEnd(const BackEndOptions &options)
    : options_(options), wantsCuda_(options.device == Device::Cuda) {
  if (options_.threads == 0)
    options_.threads = defaultThreads(options.sharesMachine);
  if (wantsCuda_)
    startCuda();
}

void BackEnd::requireUsable() const {
  if (options_.device == Device::Cuda && !gpu_.get().usable)
    fail(Fault::Machine, "no GPU is usable: {}; use --device cpu", gpu_.get().text);
}

void BackEnd::choose(double volume, const std::function<Load()> &compile) {
  if (options_.device != Device::Auto) {
    compile();
    return;
  }
  std::future<Load> load =
      std::async(volume >= kLargeVolume ? std::launch::async : std::launch::deferred, compile);
  if (load.wait_for(kSlowCompile) == std::future_status::timeout)
    startCuda();
  const bool hasVaes = cpu::usableInstructionSets().back() >= cpu::InstructionSet::VaesAvx2;
  wantsCuda_ = repaysCuda(load.get(), {options_.threads, usableCores(), hasVaes,
                                       options_.sharesMachine, options_.isPrepared});
  if (wantsCuda_ && !gpu_.valid())
    startCuda();
}

void BackEnd::requireRoom(double bytes, uint64_t labels) const {
  if (options_.hasGates && !wantsCuda_)
    bytes += static_cast<double>(labels) * sizeof(Block);
  requireMemory(options_.sharesMachine ? 2 * bytes : bytes, "these sizes");
}

std::unique_ptr<engine::Engine> BackEnd::makeEngine(const schedule::Workload &work,
                                                    const engine::Keys &keys) const {
  requireUsable();
  try {
    if (wantsCuda_ && gpu_.get().usable)
      return cuda::makeEngine(work, keys);
    if (wantsCuda_ && gpu_.get().isPresent)
      noticeFallBack(gpu_.get().text);
  } catch (const Error &error) {
    // A GPU that was found may still be full or taken.
    if (options_.device == Device::Cuda)
      throw;
    noticeFallBack(error.what());
  }
  if (wantsCuda_)
    requireMemory(static_cast<double>(work.memoryLabels) * sizeof(Block), "these sizes");
  return cpu::makeEngine(work, keys, {.threads = options_.threads});
}

void BackEnd::startCuda() {
  std::promise<cuda::Probe> gpu;
  gpu_ = gpu.get_future();
  warmUp_ = std::async(std::launch::async, [gpu = std::move(gpu)]() mutable {
    const cuda::Probe probe = cuda::probe();
    gpu.set_value(probe);
    if (probe.usable)
      cuda::warmUp();
  });
}

void BackEnd::noticeFallBack(std::string_view cause) const {
  if (options_.notice && !hasNoticed_.exchange(true))
    options_.notice(fmt::format("running on the CPU: {}", cause));
}

} // namespace wavegate::driver
