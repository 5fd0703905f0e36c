#include "runtime/garble/cpu/engine.h"

#include "runtime/device/cpu/thread_pool.h"
#include "runtime/garble/cpu/worker.h"
#include "runtime/support/error.h"
#include "runtime/support/machine.h"

#include <algorithm>
#include <cassert>
#include <deque>

namespace wavegate::garble::cpu {
namespace {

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
/// cache. More threads need larger ones, so that a chunk has several bundles for each.
Ring chooseRing(const Workload &work, unsigned threads) {
  const uint64_t tableRows = work.totals.tableBytes / kRowBytes;
  constexpr uint64_t kRowsPerMiB = (1 << 20) / sizeof(Block);
  const uint64_t rows = std::clamp<uint64_t>(threads, 2, 16) * kRowsPerMiB;
  static_assert(kRowsPerMiB >= kMaxBundleRows);
  if (tableRows <= rows)
    return {1, tableRows};
  const uint64_t buffers = std::max<uint64_t>(work.leastRingBytes / kRowBytes / rows + 2, 4);
  return {std::min(buffers, (tableRows - 1) / rows + 1), rows};
}

class CpuEngine final : public Engine {
public:
  CpuEngine(const Code &code, uint64_t memoryLabels, const Keys &keys, const Kernels &kernels,
            unsigned threads, Ring ring)
      : ring_(ring), tables_(ring.count * ring.rows, Pages::Content::Tables),
        memory_(memoryLabels, Pages::Content::Labels),
        sharedRegisters_(code.sharedLabels, Pages::Content::Labels), pool_(threads) {
    for (unsigned thread = 0; thread < threads; ++thread)
      workers_.emplace_back(
          WorkerContext{code, kernels, keys, memory_.data(), sharedRegisters_.data()});
    workBefore_.push_back(0);
    for (const OpGroup &group : code.groups)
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

  void start(const Chunk &chunk, size_t bufferIndex) override {
    assert(chunk.rows <= ring_.rows);
    Block *tables = buffer(bufferIndex).data();
    std::span<const Strip> strips;
    const ThreadPool::Task runBundle = [&](unsigned thread, uint32_t bundle) {
      const Strip &strip =
          *std::prev(std::ranges::upper_bound(strips, bundle, {}, &Strip::firstBundle));
      workers_[thread].run(chunk, strip, bundle - strip.firstBundle, tables);
    };
    for (const Step &step : chunk.steps) {
      strips = std::span(chunk.strips).subspan(step.firstStrip, step.stripCount);
      pool_.run(step.bundleCount, threadsFor(strips), runBundle);
    }
  }

  void finish(size_t /*bufferIndex*/) override {}

private:
  Block &label(uint32_t address) {
    assert(address < memory_.blocks().size());
    return memory_.blocks()[address];
  }

  [[nodiscard]] unsigned threadsFor(std::span<const Strip> strips) const {
    uint64_t work = 0;
    for (const Strip &strip : strips)
      work += strip.lanes *
              (workBefore_[strip.firstGroup + strip.groupCount] - workBefore_[strip.firstGroup]);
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

const Kernels &kernelsFor(InstructionSet set) {
  if (std::ranges::count(usableInstructionSets(), set) == 0)
    fail(Fault::Machine, "this processor cannot run the {} kernels", name(set));
  // In the order of InstructionSet.
  static constexpr const Kernels *kAll[] = {
      &kPortableKernels,
#ifdef __x86_64__
      &kAesNiKernels,    &kAesNiAvx2Kernels, &kVaesAvx2Kernels, &kVaesAvx512Kernels,
#endif
  };
  return *kAll[static_cast<size_t>(set)];
}

std::unique_ptr<Engine> makeEngine(const Workload &work, const Keys &keys,
                                   const EngineOptions &options) {
  const Kernels &kernels =
      kernelsFor(options.instructionSet.value_or(usableInstructionSets().back()));
  const unsigned threads = options.threads != 0 ? options.threads : usableCores();
  return std::make_unique<CpuEngine>(work.code, work.memoryLabels, keys, kernels, threads,
                                     chooseRing(work, threads));
}

BackEnd backEnd() {
  return {{"cpu", [] { return device::Probe{true, name(usableInstructionSets().back()), true}; }},
          makeEngine};
}

} // namespace wavegate::garble::cpu
