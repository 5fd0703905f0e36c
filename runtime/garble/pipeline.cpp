#include "runtime/garble/pipeline.h"

#include "runtime/support/stopwatch.h"

#include <stdexcept>

namespace wavegate::garble {
namespace {

/// The chunks in an engine's buffers. Chunks pass each point in order, so a count for each point
/// says where all of them are.
class Ring {
public:
  explicit Ring(const Pipeline &pipeline)
      : pipeline_(pipeline), entries_(pipeline.engine.bufferCount()) {
    if (pipeline.engine.lookahead() >= entries_.size())
      throw std::logic_error("an engine looks further ahead than its ring allows");
  }

  [[nodiscard]] uint64_t size() const { return entries_.size(); }
  [[nodiscard]] uint64_t planned() const { return planned_; }
  [[nodiscard]] uint64_t started() const { return started_; }
  [[nodiscard]] uint64_t finished() const { return finished_; }
  [[nodiscard]] bool farEnoughAhead() const {
    return started_ - finished_ > pipeline_.engine.lookahead();
  }

  /// Returns false if the run has no more chunks.
  bool plan() {
    Chunk &chunk = entries_[planned_ % size()].chunk;
    exhausted_ = exhausted_ || !pipeline_.chunks.next(chunk);
    if (!exhausted_)
      entries_[planned_++ % size()].end = plannedBytes_ += chunk.rows * kRowBytes;
    if (exhausted_ ? plannedBytes_ != pipeline_.tableBytes : plannedBytes_ > pipeline_.tableBytes)
      throw std::logic_error("the chunks do not add up to the run's tables");
    return !exhausted_;
  }

  [[nodiscard]] uint64_t awaitedByNext() const { return entries_[started_ % size()].chunk.awaits; }
  /// Every started chunk must be finished.
  void catchUp() const {
    const ScopedTimer watch(pipeline_.stats.waitingForLink);
    pipeline_.partner->catchUp(awaitedByNext(), pipeline_.engine);
  }

  /// Hands the next chunk's buffer to the channel.
  void post(TableChannel &channel) {
    const size_t index = posted_++ % size();
    entries_[index].postedEnd = channel.post(rowsOf(index));
  }

  /// Waits for the rows last posted from the buffer that chunk `number` uses.
  void await(TableChannel &channel, uint64_t number) const {
    const ScopedTimer watch(pipeline_.stats.waitingForLink);
    channel.wait(entries_[number % size()].postedEnd);
  }

  void start(HeldTables *held = nullptr, uint64_t firstRow = 0) {
    // Chunks with no tables never wait for the link, and would not notice that it has failed.
    pipeline_.link.check();
    const ScopedTimer watch(pipeline_.stats.waitingForEngine);
    const size_t index = started_++ % size();
    const Chunk &chunk = entries_[index].chunk;
    if (held != nullptr)
      pipeline_.engine.startHeld(chunk, index, *held,
                                 firstRow + entries_[index].end / kRowBytes - chunk.rows);
    else if (chunk.rows <= pipeline_.engine.buffer(index).size())
      pipeline_.engine.start(chunk, index);
    else
      throw std::logic_error("a chunk is larger than its buffer");
    PipelineStats &stats = pipeline_.stats;
    stats.slots += chunk.slots;
    stats.slices += chunk.slices;
    stats.tableBytes += chunk.rows * kRowBytes;
    stats.andGates += chunk.andGates;
  }

  void finish() {
    const ScopedTimer watch(pipeline_.stats.waitingForEngine);
    pipeline_.engine.finish(finished_++ % size());
  }

  void report(uint64_t done) const {
    if (pipeline_.progress)
      pipeline_.progress(done);
  }

  void reportFinished() const { report(entries_[(finished_ - 1) % size()].end); }

private:
  [[nodiscard]] std::span<Block> rowsOf(size_t index) const {
    const std::span<Block> buffer = pipeline_.engine.buffer(index);
    return buffer.first(std::min<uint64_t>(entries_[index].chunk.rows, buffer.size()));
  }

  struct Entry {
    Chunk chunk;
    uint64_t end = 0;       ///< Of its rows among all, in bytes.
    uint64_t postedEnd = 0; ///< Of the rows last posted, which may be an earlier chunk's.
  };

  const Pipeline &pipeline_;
  std::vector<Entry> entries_;
  uint64_t planned_ = 0;
  uint64_t posted_ = 0;
  uint64_t started_ = 0;
  uint64_t finished_ = 0;
  uint64_t plannedBytes_ = 0;
  bool exhausted_ = false;
};

} // namespace

void Pipeline::garble(TableChannel &channel) const {
  Ring ring(*this);
  ring.report(0);
  const auto drain = [&] {
    while (ring.finished() < ring.started()) {
      ring.finish();
      ring.post(channel);
    }
  };
  while (ring.plan()) {
    if (ring.awaitedByNext() != 0) {
      drain();
      ring.catchUp();
    }
    ring.await(channel, ring.started());
    ring.start();
    if (ring.farEnoughAhead()) {
      ring.finish();
      ring.post(channel);
    }
    ring.report(channel.completed());
  }
  drain();
  // One buffer at a time, so that progress goes on while a large ring drains.
  for (uint64_t i = 0; i < ring.size(); ++i) {
    ring.await(channel, ring.started() + i);
    ring.report(channel.completed());
  }
}

void Pipeline::evaluate(TableChannel &channel) const {
  Ring ring(*this);
  ring.report(0);
  while (true) {
    // Each free buffer goes to the channel at once, so that the tables can keep coming.
    while (ring.planned() - ring.finished() < ring.size() && ring.plan())
      ring.post(channel);
    if (ring.finished() == ring.planned())
      return;
    while (ring.started() < ring.planned() && !ring.farEnoughAhead()) {
      if (ring.awaitedByNext() != 0 && ring.finished() < ring.started())
        break;
      if (ring.awaitedByNext() != 0)
        ring.catchUp();
      ring.await(channel, ring.started());
      ring.start();
    }
    ring.finish();
    ring.reportFinished();
  }
}

void Pipeline::evaluate(HeldTables &tables, uint64_t firstRow) const {
  Ring ring(*this);
  while (true) {
    while (ring.started() - ring.finished() < ring.size() && ring.plan())
      ring.start(&tables, firstRow);
    if (ring.finished() == ring.started())
      return;
    ring.finish();
    ring.reportFinished();
  }
}

} // namespace wavegate::garble
