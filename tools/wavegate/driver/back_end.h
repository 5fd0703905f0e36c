#pragma once

#include "runtime/cuda/engine.h"
#include "tools/wavegate/driver/forecast.h"

#include <atomic>
#include <future>

namespace wavegate::driver {

enum class Device { Auto, Cuda, Cpu };

struct BackEndOptions {
  Device device = Device::Auto;
  /// Of the CPU back end; 0 leaves about half of this party's cores to TLS.
  unsigned threads = 0;
  /// The other party runs on this machine too.
  bool sharesMachine = false;
  /// The tables are stored here, and the time that counts starts once they are loaded.
  bool isPrepared = false;
  /// Only Alice has gates to run when preparing, and only Bob afterwards.
  bool hasGates = true;
  /// Hears, at most once and on any thread, why Device::Auto could not take a GPU that it wanted.
  std::function<void(const std::string &)> notice;
};

/// Chooses where a party garbles or evaluates, and starts CUDA in the background as soon as that
/// choice is likely. A process that has made one must not fork.
class BackEnd {
public:
  explicit BackEnd(const BackEndOptions &options);

  /// Fails with Fault::Machine, and the reason, if CUDA was asked for and no GPU is usable.
  void requireUsable() const;
  /// Calls `compile`, perhaps on another thread, and settles Device::Auto: CUDA if it should finish
  /// that load sooner. `volume` is the product of the sizes.
  void choose(double volume, const std::function<Load()> &compile);
  /// After choose(). Fails with Fault::Machine unless the host can spare `bytes`, and the `labels`
  /// too if it is to hold them.
  void requireRoom(double bytes, uint64_t labels) const;
  /// After choose(). The code must outlive the engine.
  [[nodiscard]] std::unique_ptr<engine::Engine> makeEngine(const schedule::Workload &work,
                                                           const engine::Keys &keys) const;

private:
  void startCuda();
  void noticeFallBack(std::string_view cause) const;

  BackEndOptions options_;
  bool wantsCuda_;
  std::shared_future<cuda::Probe> gpu_; ///< Valid once CUDA has been started.
  mutable std::atomic<bool> hasNoticed_ = false;
  std::future<void> warmUp_;
};

} // namespace wavegate::driver
