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
    if (!exhausted_) {
      plannedBytes_ += batch.rows * sizeof(Block);
      if (batch.rows > pipeline_.engine.buffer(planned_++ % size()).size())
        throw std::logic_error("a batch is larger than its buffer");
    }
    if (exhausted_ ? plannedBytes_ != pipeline_.tableBytes : plannedBytes_ > pipeline_.tableBytes)
      throw std::logic_error("the batches do not add up to the run's tables");
    return !exhausted_;
  }

  /// Hands the next batch's buffer to the stream.
  void post() {
    const size_t index = posted_++ % size();
    const std::span rows = pipeline_.engine.buffer(index).first(slots_[index].batch.rows);
    slots_[index].streamEnd = pipeline_.stream.post(as_writable_bytes(rows));
  }

  /// Of the batch last posted from the buffer that batch `number` uses.
  [[nodiscard]] uint64_t streamEnd(uint64_t number) const {
    return slots_[number % size()].streamEnd;
  }

  void awaitStream(uint64_t offset) const {
    const Stopwatch watch(pipeline_.seconds.waitingForLink);
    pipeline_.stream.wait(offset);
  }

  void start() {
    // Batches with no tables never wait for the link, and would not notice that it has failed.
    pipeline_.link.check();
    const Stopwatch watch(pipeline_.seconds.waitingForEngine);
    const size_t index = started_++ % size();
    const schedule::Batch &batch = slots_[index].batch;
    pipeline_.engine.start(batch, index);
    Work &work = pipeline_.work;
    work.slots += batch.slots;
    work.slices += batch.slices;
    work.tableBytes += batch.rows * sizeof(Block);
    for (const schedule::Job &job : batch.jobs)
      work.andGates += uint64_t{job.andCount} * job.lanes;
  }

  void finish() {
    const Stopwatch watch(pipeline_.seconds.waitingForEngine);
    pipeline_.engine.finish(finished_++ % size());
  }

  void report(uint64_t done) const {
    if (pipeline_.progress)
      pipeline_.progress(done, pipeline_.tableBytes);
  }

private:
  struct Slot {
    schedule::Batch batch;
    uint64_t streamEnd = 0;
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

void Pipeline::garble() const {
  Ring ring(*this);
  ring.report(0);
  while (ring.plan()) {
    ring.awaitStream(ring.streamEnd(ring.started()));
    ring.start();
    if (ring.farEnoughAhead()) {
      ring.finish();
      ring.post();
    }
    ring.report(stream.completed());
  }
  while (ring.finished() < ring.started()) {
    ring.finish();
    ring.post();
  }
  // One buffer at a time, so that progress goes on while a large ring drains.
  for (uint64_t i = 0; i < ring.size(); ++i) {
    ring.awaitStream(ring.streamEnd(ring.started() + i));
    ring.report(stream.completed());
  }
}

void Pipeline::evaluate() const {
  Ring ring(*this);
  ring.report(0);
  while (true) {
    // Each free buffer goes to the stream at once, so that the tables can keep coming.
    while (ring.planned() - ring.finished() < ring.size() && ring.plan())
      ring.post();
    if (ring.finished() == ring.planned())
      return;
    while (ring.started() < ring.planned() && !ring.farEnoughAhead()) {
      ring.awaitStream(ring.streamEnd(ring.started()));
      ring.start();
    }
    ring.finish();
    ring.report(ring.streamEnd(ring.finished() - 1));
  }
}

} // namespace wavegate::protocol
