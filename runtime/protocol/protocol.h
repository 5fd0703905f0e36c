// What the run loop needs of a protocol. garble/ implements it, and session/protocols.cpp chooses.
#pragma once

#include "runtime/device/forecast.h"
#include "runtime/plan/cost.h"
#include "runtime/protocol/handshake.h"
#include "runtime/protocol/stats.h"
#include "runtime/schedule/schedule.h"
#include "runtime/support/packed_bits.h"

#include <functional>

namespace wavegate::protocol {

using Sizes = std::vector<int64_t>;
/// Gets the Cost::gateBytes that are done, and their total, which may be zero. It may throw.
using Progress = std::function<void(uint64_t done, uint64_t total)>;

/// Takes this party's outputs of a group of jobs, once it may have them.
using Release = std::function<void(const SecretBits &outputs)>;

/// Jobs of one plan; a single run has one. Both parties have the same sizes for each. The functions
/// are called in the order of the jobs, from any thread, but never two at once. They may throw.
struct Jobs {
  size_t count = 1;
  std::function<const Sizes &(size_t job)> sizesOf;
  /// Empty, as is `deliver`, if the inputs do not exist yet.
  std::function<PackedBits(size_t job)> inputOf;
  /// Gets this party's outputs of the jobs from `first` on, as soon as they are released.
  std::function<void(size_t first, std::span<const PackedBits> outputs)> deliver;
  uint32_t mostInAGroup = 1 << 16; ///< Both sides must give one number.
  unsigned threads = 1;            ///< For this party's own work.
  /// Only PortionedJobs sets it. A portion runs alone, in the memory of the one before it.
  std::function<bool(size_t job)> isPortion;

  /// Whether a group that has the jobs from `first` up to `job` may have that too.
  [[nodiscard]] bool mayJoin(size_t first, size_t job) const {
    return job < count && job - first < mostInAGroup &&
           (job == first || !isPortion || (!isPortion(first) && !isPortion(job)));
  }
};

/// One party's run. All of it outlives the Player.
struct Run {
  transport::Link &link;
  const Agreement &agreement;
  const Jobs &jobs;
  const Progress &progress;
  RunStats &stats;
};

/// One party's part in a run. compute() has one thread, and may run while another thread closes the
/// group before and opens the next; only that other thread uses the link's messages.
class Player {
public:
  /// Jobs that are computed together.
  struct JobGroup {
    virtual ~JobGroup() = default;
  };

  virtual ~Player() = default;
  /// Whether start() loads what was stored, which comes before the time that counts.
  [[nodiscard]] virtual bool isPrepared() const = 0;
  /// Settles the run with the peer.
  virtual void start() = 0;
  /// Runs on the thread of compute(), while the first group is opened.
  virtual void startDevice() = 0;
  /// How many jobs from `first` on make the next group: one or more, and the same for both.
  [[nodiscard]] virtual size_t agreeOnGroup(size_t first) = 0;
  /// `entries` has this party's bit for each of Schedule::entryAddresses(), job after job.
  [[nodiscard]] virtual std::unique_ptr<JobGroup> open(size_t first, size_t count,
                                                       const SecretBits &entries) = 0;
  virtual void compute(JobGroup &group) = 0;
  /// Returns this party's outputs, job after job.
  [[nodiscard]] virtual SecretBits close(JobGroup &group) = 0;
  /// Returns once the peer has finished too.
  virtual void finish() = 0;
};

/// Where a run takes place. All of it is public.
struct Setting {
  plan::LinkSpeed link = plan::kLoopback;
  plan::ByParty<device::Machine> machines;
  bool sharesMachine = false; ///< The parties take turns on one GPU, and on the same cores.
};

/// A way to compute those stages of one plan that no party can compute alone. One thread at a time
/// may use it. Each function fails if the plan does not allow the sizes.
class Protocol {
public:
  virtual ~Protocol() = default;
  [[nodiscard]] virtual std::shared_ptr<const schedule::Schedule> scheduleAt(const Sizes &) = 0;
  /// As Schedule::portionCount(). The sizes of a portion suit scheduleAt() too.
  [[nodiscard]] virtual size_t portionsAt(const Sizes &) { return 1; }
  /// The bytes and gates that one job adds to a run.
  [[nodiscard]] virtual plan::Cost costAt(const Sizes &) = 0;
  /// Of a whole live run, from its first packet, less the few hundred bytes of the handshake.
  [[nodiscard]] virtual plan::Cost costOf(const Jobs &jobs) = 0;
  /// The seconds of a whole run, computing included, but not compiling or a GPU's start. A GPU
  /// repays that start if it takes more than device::kGpuStartSeconds off this.
  [[nodiscard]] virtual double forecast(const Jobs &jobs, const Setting &setting) = 0;
  /// Fails with Fault::Machine unless this machine has the memory for these jobs.
  virtual void requireRoom(const Jobs &jobs) = 0;
  /// The player must not outlive this.
  [[nodiscard]] virtual std::unique_ptr<Player> play(const Run &run) = 0;
  /// Whether the last release() must end the run, so that the peer cannot spoil it afterwards.
  [[nodiscard]] virtual bool releasesLast() const { return false; }
  /// Gets what Player::close() returned for each group, and how many whole jobs end with that. It
  /// may keep `use` beyond the run, and use the link's messages.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): an override keeps them.
  virtual void release(SecretBits outputs, size_t /*endedJobs*/, Release use) { use(outputs); }
};

/// Takes the jobs through the plan's stages: first those that this party computes alone, in the
/// clear, and then the protocol's. A group's inputs and outputs travel while another is computed.
///
/// On any failure the peer is told that this side gave up, and no thread is left running. After
/// success the link and the agreement can serve another run.
[[nodiscard]] RunStats run(
    transport::Link &link, const Agreement &agreement, Protocol &protocol, const Jobs &jobs,
    const Progress &progress = [](uint64_t, uint64_t) {});

} // namespace wavegate::protocol
