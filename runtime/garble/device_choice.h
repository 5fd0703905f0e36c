#pragma once

#include "runtime/garble/back_end.h"

#include <atomic>
#include <future>

namespace wavegate::garble {

struct DeviceOptions {
  std::string device = "auto"; ///< Or a BackEnd::name.
  /// Of the CPU back end; 0 leaves about half of this party's cores to TLS.
  unsigned threads = 0;
  /// The other party runs on this machine too.
  bool sharesMachine = false;
  /// The tables are stored here, and the time that counts starts once they are loaded.
  bool isPrepared = false;
  /// Only the garbler has gates to run when preparing, and only the evaluator afterwards. A party
  /// without any starts no GPU.
  bool hasGates = true;
  /// Hears, at most once and on any thread, why "auto" could not take a GPU that it wanted.
  std::function<void(const std::string &)> notice;
};

/// "auto", and the name of each back end.
[[nodiscard]] std::vector<std::string_view> deviceNames();
/// Fails with Fault::Usage unless `name` is one of those.
void checkDeviceName(std::string_view name);

/// Chooses where a party garbles or evaluates, and starts a GPU in the background as soon as that
/// choice is likely. A process that has made one must not fork.
class DeviceChoice {
public:
  /// Checks the device's name. `available` is ordered as backEnds() is, and outlives this.
  explicit DeviceChoice(DeviceOptions options, std::span<const BackEnd> available = backEnds());

  /// Fails with Fault::Machine, and the reason, if a GPU was asked for and none is usable.
  void requireUsable() const;
  /// Calls `compile`, perhaps on another thread, and settles "auto": a GPU if it should finish
  /// that load sooner. `volume` is the product of the sizes.
  void choose(double volume, const std::function<device::Load()> &compile);
  /// After choose(). Fails with Fault::Machine unless the host can spare `bytes`, and the `labels`
  /// too if it is to hold them.
  void requireRoom(double bytes, uint64_t labels) const;
  /// After choose(). The code must outlive the engine.
  [[nodiscard]] std::unique_ptr<Engine> makeEngine(const Workload &work, const Keys &keys) const;

private:
  /// A back end other than the CPU that the options allow.
  struct Candidate {
    const BackEnd *backEnd;
    bool isWanted;
    std::shared_future<device::Probe> probe; ///< Valid once it has been started.
    std::future<void> warmUp;

    void start();
  };

  [[nodiscard]] bool isAuto() const { return options_.device == "auto"; }
  [[nodiscard]] bool wantsGpu() const;

  DeviceOptions options_;
  const BackEnd &cpu_;
  std::vector<Candidate> candidates_;
  mutable std::atomic<bool> hasNoticed_ = false;
};

} // namespace wavegate::garble
