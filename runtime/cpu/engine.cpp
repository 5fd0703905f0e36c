#include "runtime/cpu/engine.h"

#include "runtime/cpu/thread_pool.h"
#include "runtime/cpu/worker.h"
#include "runtime/support/cores.h"

#include <algorithm>
#include <cassert>
#include <deque>

namespace wavegate::cpu {
namespace {

using schedule::Job;

/// Work is counted in XOR ops on one lane, of which a table row takes the time of about this many.
constexpr uint64_t kRowWork = 8;
/// A thread is called on for no less than this: some 10 µs, well above the cost of calling it.
constexpr uint64_t kMinThreadWork = 24'000;

/// The shape of the ring of table buffers.
struct Ring {
  size_t count;
  uint64_t rows;
};

/// With a thread that encrypts the tables, buffers of 1 or 2 MiB measure fastest, as they stay in
/// cache. More threads need larger ones, so that a batch has several bundles for each.
Ring chooseRing(uint64_t tableRows, unsigned threads) {
  constexpr uint64_t kRowsPerMiB = (1 << 20) / sizeof(Block);
  constexpr uint64_t kMaxBuffers = 4;
  const uint64_t rows = std::clamp<uint64_t>(threads, 2, 16) * kRowsPerMiB;
  static_assert(kRowsPerMiB >= schedule::kMaxBundleRows);
  if (tableRows <= rows)
    return {1, tableRows};
  return {std::min(kMaxBuffers, (tableRows - 1) / rows + 1), rows};
}

class CpuEngine final : public engine::Engine {
public:
  CpuEngine(const schedule::Code &code, uint64_t memoryLabels, const engine::Keys &keys,
            const Kernels &kernels, unsigned threads, Ring ring)
      : ring_(ring), tables_(ring.count * ring.rows, Pages::Content::Tables),
        memory_(memoryLabels, Pages::Content::Labels),
        sharedRegisters_(code.sharedLabels, Pages::Content::Labels), pool_(threads) {
    for (unsigned thread = 0; thread < threads; ++thread)
      workers_.emplace_back(Workshop{code, kernels, keys, memory_.data(), sharedRegisters_.data()});
    workBefore_.push_back(0);
    for (const schedule::Group &group : code.groups)
      workBefore_.push_back(workBefore_.back() +
                            group.opCount * std::max<uint64_t>(rowsOf(group.kind) * kRowWork, 1));
  }

  [[nodiscard]] const char *device() const override { return "cpu"; }
  [[nodiscard]] uint64_t labelBytes() const override {
    return memory_.blocks().size_bytes() + sharedRegisters_.blocks().size_bytes();
  }
  [[nodiscard]] size_t bufferCount() const override { return ring_.count; }
  [[nodiscard]] size_t lookahead() const override { return 0; }

  [[nodiscard]] std::span<Block> buffer(size_t index) override {
    assert(index < ring_.count);
    return tables_.blocks().subspan(index * ring_.rows, ring_.rows);
  }

  void clearLabels(uint64_t end) override {
    assert(end <= memory_.blocks().size());
    std::ranges::fill(memory_.blocks().first(end), Block{});
  }

  void writeLabels(std::span<const uint32_t> addresses, std::span<const Block> labels) override {
    assert(addresses.size() == labels.size());
    for (size_t i = 0; i < labels.size(); ++i)
      label(addresses[i]) = labels[i];
  }

  void readLabels(std::span<const uint32_t> addresses, std::span<Block> labels) override {
    assert(addresses.size() == labels.size());
    for (size_t i = 0; i < labels.size(); ++i)
      labels[i] = label(addresses[i]);
  }

  void start(const schedule::Batch &batch, size_t bufferIndex) override {
    assert(batch.rows <= ring_.rows);
    Block *tables = buffer(bufferIndex).data();
    std::span<const Job> jobs;
    const ThreadPool::Task runBundle = [&](unsigned thread, uint32_t bundle) {
      const Job &job = *std::prev(std::ranges::upper_bound(jobs, bundle, {}, &Job::firstBundle));
      workers_[thread].run(batch, job, bundle - job.firstBundle, tables);
    };
    for (const schedule::Step &step : batch.steps) {
      jobs = std::span(batch.jobs).subspan(step.firstJob, step.jobCount);
      pool_.run(step.bundleCount, threadsFor(jobs), runBundle);
    }
  }

  void finish(size_t /*bufferIndex*/) override {}

private:
  Block &label(uint32_t address) {
    assert(address < memory_.blocks().size());
    return memory_.blocks()[address];
  }

  [[nodiscard]] unsigned threadsFor(std::span<const Job> jobs) const {
    uint64_t work = 0;
    for (const Job &job : jobs)
      work +=
          job.lanes * (workBefore_[job.firstGroup + job.groupCount] - workBefore_[job.firstGroup]);
    return std::min<uint64_t>(pool_.size(), work / kMinThreadWork);
  }

  Ring ring_;
  Pages tables_;
  Pages memory_;
  Pages sharedRegisters_;
  std::vector<uint64_t> workBefore_; ///< For one lane, in all groups before each group.
  std::deque<Worker> workers_;
  ThreadPool pool_;
};

} // namespace

std::unique_ptr<engine::Engine> makeEngine(const schedule::Workload &work, const engine::Keys &keys,
                                           const Options &options) {
  const Kernels &kernels =
      kernelsFor(options.instructionSet.value_or(usableInstructionSets().back()));
  const unsigned threads = options.threads != 0 ? options.threads : usableCores();
  return std::make_unique<CpuEngine>(work.code, work.memoryLabels, keys, kernels, threads,
                                     chooseRing(work.totals.tableBytes / sizeof(Block), threads));
}

} // namespace wavegate::cpu
