#pragma once

#include "runtime/garble/engine.h"
#include "runtime/support/error.h"

#include <gtest/gtest.h>

#include <deque>

namespace wavegate::test {

struct Quirks {
  size_t buffers = 3;
  size_t rows = garble::kMaxBundleRows;
  size_t lookahead = 1;
  bool forgesLabels = false;
  size_t failsAtChunk = SIZE_MAX;
  bool drainsOften = false; ///< All chunks may be finished before the end, as a partner needs.
};

/// An engine that works as a GPU does, some time after start(): only finish() touches a buffer.
/// So a pipeline that uses a buffer too early or too late gets a wrong result.
class DeferringEngine : public garble::Engine {
public:
  DeferringEngine(std::unique_ptr<Engine> inner, bool garbles, const Quirks &quirks)
      : inner_(std::move(inner)), garbles_(garbles), quirks_(quirks),
        buffers_(quirks.buffers,
                 std::vector<Block>(std::min(quirks.rows, inner_->buffer(0).size()))) {}

  [[nodiscard]] const char *device() const override { return "deferring"; }
  [[nodiscard]] uint64_t labelBytes() const override { return 0; }
  [[nodiscard]] size_t bufferCount() const override { return buffers_.size(); }
  std::span<Block> buffer(size_t index) override { return buffers_.at(index); }
  [[nodiscard]] size_t lookahead() const override { return quirks_.lookahead; }

  void clearLabels(uint64_t end) override { inner_->clearLabels(end); }
  void writeLabels(std::span<const uint32_t> addresses, std::span<const Block> labels) override {
    EXPECT_TRUE(started_.empty());
    inner_->writeLabels(addresses, labels);
  }
  void readLabels(std::span<const uint32_t> addresses, std::span<Block> labels) override {
    EXPECT_TRUE(started_.empty());
    inner_->readLabels(addresses, labels);
    if (quirks_.forgesLabels && !labels.empty())
      labels.back().low ^= 1; // The bit that would flip an output sent as a bare colour.
  }

  void start(const garble::Chunk &chunk, size_t index) override {
    if (chunkCount_++ == quirks_.failsAtChunk)
      fail(Fault::Machine, "a private detail of the machine");
    EXPECT_FALSE(drained_ && !quirks_.drainsOften)
        << "a chunk was waited for before the lookahead was full";
    EXPECT_LT(started_.size(), buffers_.size());
    started_.emplace_back(chunk, index);
  }
  void finish(size_t index) override {
    drained_ = started_.size() <= quirks_.lookahead;
    ASSERT_EQ(started_.at(0).second, index);
    const garble::Chunk &chunk = started_[0].first;
    if (!garbles_)
      std::copy_n(buffers_[index].data(), chunk.rows, inner_->buffer(0).data());
    inner_->start(chunk, 0);
    inner_->finish(0);
    if (garbles_)
      std::copy_n(inner_->buffer(0).data(), chunk.rows, buffers_[index].data());
    started_.pop_front();
  }

private:
  std::unique_ptr<Engine> inner_;
  bool garbles_;
  Quirks quirks_;
  std::vector<std::vector<Block>> buffers_;
  std::deque<std::pair<garble::Chunk, size_t>> started_;
  size_t chunkCount_ = 0;
  bool drained_ = false;
};

} // namespace wavegate::test
