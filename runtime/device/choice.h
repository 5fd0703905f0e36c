#pragma once

#include "runtime/device/forecast.h"
#include "runtime/device/probe.h"

#include <atomic>
#include <functional>
#include <future>
#include <span>

namespace wavegate::device {

struct Options {
  std::string device = "auto"; ///< Or a Device::name.
  /// For gates on the CPU; 0 leaves about half of this party's cores to TLS.
  unsigned threads = 0;
  /// The other party runs on this machine too.
  bool sharesMachine = false;
  /// The time that counts starts once the device has.
  bool isPrepared = false;
  /// A party with no gates to run starts no GPU.
  bool hasGates = true;
  /// Hears, at most once and on any thread, why "auto" could not take a GPU that it wanted.
  std::function<void(const std::string &)> notice;
};

/// This machine under these options, before "auto" is settled. It starts no device.
[[nodiscard]] Machine describe(const Options &options, std::span<const Device> available);

/// Chooses where a party's gates run, and starts a GPU in the background as soon as that choice is
/// likely. A process that has made one must not fork.
class Choice {
public:
  static constexpr double kLargeVolume = 1e6;

  /// `available` has the device of `options`, and is in the order of preference, with the CPU last.
  Choice(Options options, std::span<const Device> available);

  /// Fails with Fault::Machine, and the reason, if a GPU was asked for and none is usable.
  void requireUsable() const;
  /// Calls `compile`, perhaps on another thread. `volume` is the product of the sizes.
  void startDuring(double volume, const std::function<void()> &compile);
  /// Settles "auto". `secondsWith` forecasts the run on such a machine, less a GPU's start.
  void settle(const std::function<double(const Machine &)> &secondsWith);

  /// After settle(), `usesGpu` says whether one is wanted.
  [[nodiscard]] Machine machine() const { return machine_; }
  /// After settle(). Fails with Fault::Machine unless the host can spare `bytes`, and `deviceBytes`
  /// too if it is to hold them.
  void requireRoom(double bytes, double deviceBytes) const;
  /// After settle(). Calls `start` with the device's name. If that fails with an Error on a GPU
  /// that "auto" took, it calls it again for the CPU.
  void use(double deviceBytes, const std::function<void(std::string_view name)> &start) const;

private:
  /// A device other than the CPU that the options allow.
  struct Candidate {
    Device device;
    std::shared_future<Probe> probe; ///< Valid once it has been started.
    std::future<void> warmUp;

    void start();
  };

  [[nodiscard]] bool isAuto() const { return options_.device == "auto"; }

  Options options_;
  Machine machine_;
  std::string_view cpu_;
  std::vector<Candidate> candidates_;
  mutable std::atomic<bool> hasNoticed_ = false;
};

} // namespace wavegate::device
