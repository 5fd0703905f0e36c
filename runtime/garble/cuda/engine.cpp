// A chunk passes through three streams: its lists and the evaluator's tables go up, kernels
// run it, and the garbler's tables come down. So one chunk's copies overlap another's kernel.
#include "runtime/garble/cuda/engine.h"

#include "runtime/crypto/delta.h"
#include "runtime/device/cuda/list_upload.h"
#include "runtime/garble/cuda/label_transfer.h"
#include "runtime/garble/cuda/launch_shape.h"
#include "runtime/garble/cuda/tuning.h"
#include "runtime/garble/cuda/wide_steps.h"
#include "runtime/support/error.h"

#include <algorithm>
#include <array>
#include <bit>

namespace wavegate::garble::cuda {
namespace {

size_t codeBytes(const Code &code) {
  return ListUpload::bytesFor<Op>(code.ops.size()) +
         ListUpload::bytesFor<OpGroup>(code.groups.size());
}

size_t chunkBytes(const ChunkCapacity &capacity) {
  return ListUpload::bytesFor<Step>(capacity.strips) +
         ListUpload::bytesFor<Strip>(capacity.strips) +
         ListUpload::bytesFor<LaneStrip>(capacity.strips) +
         ListUpload::bytesFor<schedule::Operand>(capacity.operands) +
         ListUpload::bytesFor<int64_t>(capacity.listed);
}

Memory secretLabels(uint64_t count) {
  return Memory::onDevice(count * sizeof(Label), Contents::Secret);
}

Gpu openWithKernels() {
  const Gpu gpu = openGpu();
  for (unsigned tables = 2; tables <= gpu.mostAesTables(); tables *= 2)
    for (const bool garbles : {false, true})
      for (const auto kernel : {chunkKernel, wideKernel})
        loadKernel(gpu, kernel(garbles, tables));
  loadKernel(gpu, maskKernel());
  return gpu;
}

class DeviceTables final : public HeldTables {
public:
  /// Its work goes on `stream`, which must be idle by the time that this is destroyed.
  DeviceTables(const Gpu &gpu, Memory memory, const Stream &stream)
      : gpu_(gpu), memory_(std::move(memory)), stream_(stream) {}

  void write(uint64_t firstRow, std::span<const Block> rows) override {
    selectGpu();
    stream_.copy(rowsAt(firstRow, rows.size()), rows.data(), rows.size_bytes(),
                 cudaMemcpyHostToDevice);
    stream_.wait();
  }

  void removeMask(const Block &key) override {
    selectGpu();
    MaskArguments arguments = {memory_.as<Label>(), rowCount(), std::bit_cast<Label>(key)};
    stream_.launch(maskKernel(), gpu_.multiprocessors, kMaxBlockThreads, &arguments,
                   kMaskAesTables * kAesTableBytes);
  }

  /// The address of `count` rows, which must exist.
  [[nodiscard]] Label *rowsAt(uint64_t firstRow, uint64_t count) const {
    if (firstRow > rowCount() || count > rowCount() - firstRow)
      throw std::logic_error("rows lie outside the held tables");
    return memory_.as<Label>() + firstRow;
  }

private:
  [[nodiscard]] uint64_t rowCount() const { return memory_.bytes() / sizeof(Label); }

  Gpu gpu_;
  Memory memory_;
  const Stream &stream_;
};

/// What one started chunk uses.
struct RingEntry {
  RingEntry(uint64_t rows, const ChunkCapacity &capacity)
      : hostRows(Memory::pinned(rows * sizeof(Block), Contents::Public)),
        deviceRows(Memory::onDevice(rows * sizeof(Block), Contents::Public)),
        lists(chunkBytes(capacity)) {}

  Memory hostRows;
  Memory deviceRows;
  ListUpload lists;
  Event finished;
};

class CudaEngine final : public Engine {
public:
  /// `options` has its final values.
  CudaEngine(const Gpu &gpu, const Workload &work, const Keys &keys, const Options &options)
      : gpu_(gpu), aesTables_(options.aesTables), garbles_(keys.delta != nullptr),
        shaper_(gpu, options.aesTables, work.code.workerLabels), code_(codeBytes(work.code)),
        secrets_(secretLabels(garbles_ ? 2 : 0)), memory_(secretLabels(work.memoryLabels)),
        sharedRegisters_(secretLabels(work.code.sharedLabels)),
        workerRegisters_(Memory::onDevice(shaper_.globalRegisterBytes(), Contents::Secret)) {
    for (size_t index = 0; index < options.bufferCount; ++index)
      ring_.emplace_back(options.bufferRows, work.capacity);

    fixedArguments_.ops = code_.add(work.code.ops);
    fixedArguments_.groups = code_.add(work.code.groups);
    fixedArguments_.salt = std::bit_cast<Label>(keys.salt);
    fixedArguments_.secrets = secrets_.as<Label>();
    fixedArguments_.memory = memory_.as<Label>();
    fixedArguments_.sharedRegisters = sharedRegisters_.as<Label>();

    code_.send(compute_);
    wide_.emplace(gpu, garbles_, work.code, work.totals.slots, options.wideStepWarps, compute_);
    clearLabels(work.memoryLabels);
    if (garbles_)
      transfer_.write(secrets_, std::array{0U}, {&keys.delta->exposeToGarble(), 1});
    if (garbles_ && keys.labelKey != nullptr)
      transfer_.write(secrets_, std::array{1U}, {keys.labelKey, 1});
    else if (garbles_ && work.totals.corrections != 0)
      throw std::logic_error("the cross-slice schedule needs a label key");
  }

  // Wiping goes to the calling thread's GPU.
  ~CudaEngine() override { cudaSetDevice(kDevice); }

  [[nodiscard]] const char *device() const override { return "cuda"; }
  [[nodiscard]] uint64_t labelBytes() const override {
    return memory_.bytes() + sharedRegisters_.bytes();
  }
  [[nodiscard]] size_t bufferCount() const override { return ring_.size(); }
  [[nodiscard]] size_t lookahead() const override { return std::min(kLookahead, ring_.size() - 1); }

  [[nodiscard]] std::span<Block> buffer(size_t index) override {
    const Memory &rows = ring_.at(index).hostRows;
    return {rows.as<Block>(), rows.bytes() / sizeof(Block)};
  }

  void clearLabels(uint64_t end) override {
    selectGpu();
    compute_.clear(memory_, end * sizeof(Label));
    compute_.wait();
  }

  void writeLabels(std::span<const uint32_t> addresses, std::span<const Block> labels) override {
    selectGpu();
    transfer_.write(memory_, addresses, labels);
  }

  void readLabels(std::span<const uint32_t> addresses, std::span<Block> labels) override {
    selectGpu();
    transfer_.read(memory_, addresses, labels);
  }

  void start(const Chunk &chunk, size_t bufferIndex) override {
    assert(chunk.rows <= buffer(bufferIndex).size());
    // An earlier chunk may still be reading the entry's lists, if nobody has waited for it.
    finish(bufferIndex);
    RingEntry &entry = ring_[bufferIndex];
    void *hostRows = entry.hostRows.as<void>();
    void *deviceRows = entry.deviceRows.as<void>();
    const size_t rowBytes = chunk.rows * sizeof(Block);

    if (!garbles_)
      upload_.copy(deviceRows, hostRows, rowBytes, cudaMemcpyHostToDevice);
    run(chunk, entry.lists, entry.deviceRows.as<Label>());
    if (garbles_) {
      download_.follow(compute_);
      download_.copy(hostRows, deviceRows, rowBytes, cudaMemcpyDeviceToHost);
    }
    (garbles_ ? download_ : compute_).mark(entry.finished);
  }

  void finish(size_t bufferIndex) override {
    selectGpu();
    ring_.at(bufferIndex).finished.wait();
  }

  [[nodiscard]] HeldTables *holdTables(uint64_t rows) override {
    assert(!held_);
    selectGpu();
    std::optional<Memory> memory = Memory::onDeviceIfRoom(rows * sizeof(Block), Contents::Public);
    return memory ? &held_.emplace(gpu_, std::move(*memory), compute_) : nullptr;
  }

  void startHeld(const Chunk &chunk, size_t bufferIndex, HeldTables &tables,
                 uint64_t firstRow) override {
    finish(bufferIndex);
    RingEntry &entry = ring_[bufferIndex];
    run(chunk, entry.lists, dynamic_cast<DeviceTables &>(tables).rowsAt(firstRow, chunk.rows));
    compute_.mark(entry.finished);
  }

private:
  /// A launch for each wide step, and one for each stretch of steps between them.
  void run(const Chunk &chunk, ListUpload &lists, Label *rows) {
    const std::vector<uint32_t> warps = wide_->find(chunk, laneStrips_);
    ChunkArguments arguments = fixedArguments_;
    arguments.steps = lists.add(chunk.steps);
    arguments.strips = lists.add(chunk.strips);
    arguments.operands = lists.add(chunk.operands);
    arguments.listed = lists.add(chunk.listed);
    arguments.rows = rows;
    const List<LaneStrip> laneStrips = lists.add(laneStrips_);
    lists.send(upload_);
    compute_.follow(upload_);
    for (uint32_t first = 0, end = 1; first < warps.size(); first = end++) {
      if (warps[first] != 0) {
        wide_->launch(wideKernel(garbles_, aesTables_), aesTables_ * kAesTableBytes, arguments,
                      chunk.steps[first], laneStrips, warps[first], compute_);
        continue;
      }
      while (end < warps.size() && warps[end] == 0)
        ++end;
      launchSteps(chunk, arguments, first, end);
    }
  }

  void launchSteps(const Chunk &chunk, ChunkArguments arguments, uint32_t first,
                   uint32_t end) const {
    uint32_t bundles = 0;
    for (const Step &step : std::span(chunk.steps).subspan(first, end - first)) {
      bundles = std::max(bundles, step.bundleCount);
      for (const Strip &strip : std::span(chunk.strips).subspan(step.firstStrip, step.stripCount))
        arguments.workerLabels = std::max(arguments.workerLabels, strip.workerLabels);
    }
    if (bundles == 0)
      return;
    const LaunchShape shape = shaper_.shape(bundles, arguments.workerLabels);
    arguments.steps = {arguments.steps.data + first, end - first};
    arguments.workerRegisters = shape.registersAreGlobal ? workerRegisters_.as<Label>() : nullptr;
    compute_.launchCooperative(chunkKernel(garbles_, aesTables_), shape.blocks,
                               {shape.workerThreads, shape.blockWorkers}, shape.sharedBytes,
                               &arguments);
  }

  Gpu gpu_;
  unsigned aesTables_;
  bool garbles_;
  LaunchShaper shaper_;
  ChunkArguments fixedArguments_{};

  ListUpload code_;
  Memory secrets_;
  Memory memory_;
  Memory sharedRegisters_;
  Memory workerRegisters_;
  std::vector<RingEntry> ring_;
  std::optional<WideSteps> wide_;
  std::optional<DeviceTables> held_;
  std::vector<LaneStrip> laneStrips_;

  // These are destroyed first, which waits for their work.
  LabelTransfer transfer_;
  Stream upload_;
  Stream compute_;
  Stream download_;
};

} // namespace

void warmUp() noexcept {
  try {
    openWithKernels();
  } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): makeEngine() meets it again.
  }
}

std::unique_ptr<Engine> makeEngine(const Workload &work, const Keys &keys, const Options &options) {
  if (options.bufferCount == 0)
    fail(Fault::Usage, "the GPU needs at least one table buffer");
  if (options.aesTables != 0 && options.aesTables != 2 && options.aesTables != 4)
    fail(Fault::Usage, "the GPU works with 2 or 4 AES tables, not {}", options.aesTables);
  const Gpu gpu = openWithKernels();
  if (options.aesTables > gpu.mostAesTables())
    fail(Fault::Machine, "the GPU has too little shared memory for {} AES tables",
         options.aesTables);

  Options chosen = options;
  chosen.bufferRows = std::min(std::max(options.bufferRows, kMaxBundleRows),
                               work.totals.tableBytes / sizeof(Block));
  if (work.totals.tableBytes >= kLongRunBytes)
    chosen.bufferCount *= 2;
  // Each stretch of a turn starts a buffer, however full the last one is.
  if (work.leastRingBytes > 0 && chosen.bufferRows > 0)
    chosen.bufferCount =
        std::max(chosen.bufferCount, work.leastRingBytes / kRowBytes / chosen.bufferRows + 2);
  if (chosen.aesTables == 0)
    chosen.aesTables = gpu.mostAesTables();
  if (chosen.wideStepWarps == 0)
    chosen.wideStepWarps = gpu.multiprocessors * kWideStepWarps;
  return std::make_unique<CudaEngine>(gpu, work, keys, chosen);
}

} // namespace wavegate::garble::cuda
