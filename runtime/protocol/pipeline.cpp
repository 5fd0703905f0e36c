#include "runtime/protocol/pipeline.h"

#include <stdexcept>

namespace wavegate::protocol {
namespace {

/// The batches in an engine's buffers. Batches pass each step in order, so a count for each step
/// says where all of them are.
class Ring {
public:
  explicit Ring(const Pipeline &pipeline)
      : pipeline_(pipeline), slots_(pipeline.engine.bufferCount()) {
    if (pipeline.engine.lookahead() >= slots_.size())
      throw std::logic_error("an engine looks further ahead than its ring allows");
  }

  [[nodiscard]] uint64_t size() const { return slots_.size(); }
  [[nodiscard]] uint64_t planned() const { return planned_; }
  [[nodiscard]] uint64_t started() const { return started_; }
  [[nodiscard]] uint64_t finished() const { return finished_; }
  [[nodiscard]] bool farEnoughAhead() const {
    return started_ - finished_ > pipeline_.engine.lookahead();
  }

  /// Returns false if the run has no more batches.
  bool plan() {
    schedule::Batch &batch = slots_[planned_ % size()].batch;
    exhausted_ = exhausted_ || !pipeline_.batches.next(batch);
    if (!exhausted_)
      slots_[planned_++ % size()].end = plannedBytes_ += batch.rows * sizeof(Block);
    if (exhausted_ ? plannedBytes_ != pipeline_.tableBytes : plannedBytes_ > pipeline_.tableBytes)
      throw std::logic_error("the batches do not add up to the run's tables");
    return !exhausted_;
  }

  /// Hands the next batch's buffer to the conduit.
  void post(Conduit &conduit) {
    const size_t index = posted_++ % size();
    slots_[index].postedEnd = conduit.post(rowsOf(index));
  }

  /// Waits for the rows last posted from the buffer that batch `number` uses.
  void await(Conduit &conduit, uint64_t number) const {
    const Stopwatch watch(pipeline_.stats.parts.waitingForLink);
    conduit.wait(slots_[number % size()].postedEnd);
  }

  void start(engine::HeldTables *held = nullptr) {
    // Batches with no tables never wait for the link, and would not notice that it has failed.
    pipeline_.link.check();
    const Stopwatch watch(pipeline_.stats.parts.waitingForEngine);
    const size_t index = started_++ % size();
    const schedule::Batch &batch = slots_[index].batch;
    Work &work = pipeline_.stats.work;
    if (held != nullptr)
      pipeline_.engine.startHeld(batch, index, *held, work.tableBytes / sizeof(Block));
    else if (batch.rows <= pipeline_.engine.buffer(index).size())
      pipeline_.engine.start(batch, index);
    else
      throw std::logic_error("a batch is larger than its buffer");
    work.slots += batch.slots;
    work.slices += batch.slices;
    work.tableBytes += batch.rows * sizeof(Block);
    work.andGates += batch.andGates;
  }

  void finish() {
    const Stopwatch watch(pipeline_.stats.parts.waitingForEngine);
    pipeline_.engine.finish(finished_++ % size());
  }

  void report(uint64_t done) const {
    if (pipeline_.progress)
      pipeline_.progress(done, pipeline_.tableBytes);
  }

  void reportFinished() const { report(slots_[(finished_ - 1) % size()].end); }

private:
  [[nodiscard]] std::span<Block> rowsOf(size_t index) const {
    const std::span<Block> buffer = pipeline_.engine.buffer(index);
    return buffer.first(std::min<uint64_t>(slots_[index].batch.rows, buffer.size()));
  }

  struct Slot {
    schedule::Batch batch;
    uint64_t end = 0;       ///< Of its rows among all, in bytes.
    uint64_t postedEnd = 0; ///< Of the rows last posted, which may be an earlier batch's.
  };

  const Pipeline &pipeline_;
  std::vector<Slot> slots_;
  uint64_t planned_ = 0;
  uint64_t posted_ = 0;
  uint64_t started_ = 0;
  uint64_t finished_ = 0;
  uint64_t plannedBytes_ = 0;
  bool exhausted_ = false;
};

} // namespace

void Pipeline::garble(Conduit &conduit) const {
  Ring ring(*this);
  ring.report(0);
  while (ring.plan()) {
    ring.await(conduit, ring.started());
    ring.start();
    if (ring.farEnoughAhead()) {
      ring.finish();
      ring.post(conduit);
    }
    ring.report(conduit.completed());
  }
  while (ring.finished() < ring.started()) {
    ring.finish();
    ring.post(conduit);
  }
  // One buffer at a time, so that progress goes on while a large ring drains.
  for (uint64_t i = 0; i < ring.size(); ++i) {
    ring.await(conduit, ring.started() + i);
    ring.report(conduit.completed());
  }
}

void Pipeline::evaluate(Conduit &conduit) const {
  Ring ring(*this);
  ring.report(0);
  while (true) {
    // Each free buffer goes to the conduit at once, so that the tables can keep coming.
    while (ring.planned() - ring.finished() < ring.size() && ring.plan())
      ring.post(conduit);
    if (ring.finished() == ring.planned())
      return;
    while (ring.started() < ring.planned() && !ring.farEnoughAhead()) {
      ring.await(conduit, ring.started());
      ring.start();
    }
    ring.finish();
    ring.reportFinished();
  }
}

void Pipeline::evaluate(engine::HeldTables &tables) const {
  Ring ring(*this);
  while (true) {
    while (ring.started() - ring.finished() < ring.size() && ring.plan())
      ring.start(&tables);
    if (ring.finished() == ring.started())
      return;
    ring.finish();
    ring.reportFinished();
  }
}

} // namespace wavegate::protocol
