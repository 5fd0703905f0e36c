#pragma once

#include "runtime/garble/engine.h"

#include <functional>

namespace wavegate::test {

/// Shows what goes into another engine before that gets it, and what comes out. A watch may
/// change labels and tables.
class WatchedEngine final : public garble::Engine {
public:
  struct Watch {
    using OnLabels = std::function<void(std::span<const uint32_t>, std::span<Block>)>;
    OnLabels onWrite = [](auto, auto) {};
    OnLabels onRead = [](auto, auto) {};
    std::function<void(const garble::Chunk &)> onChunk = [](const garble::Chunk &) {};
    /// For a garbler whose start() does all the work.
    std::function<void(std::span<Block> rows)> onTables = [](std::span<Block>) {};
  };

  WatchedEngine(std::unique_ptr<Engine> inner, Watch watch)
      : inner_(std::move(inner)), watch_(std::move(watch)) {}

  [[nodiscard]] const char *device() const override { return inner_->device(); }
  [[nodiscard]] uint64_t labelBytes() const override { return inner_->labelBytes(); }
  [[nodiscard]] size_t bufferCount() const override { return inner_->bufferCount(); }
  std::span<Block> buffer(size_t index) override { return inner_->buffer(index); }
  [[nodiscard]] size_t lookahead() const override { return inner_->lookahead(); }
  void start(const garble::Chunk &chunk, size_t index) override {
    watch_.onChunk(chunk);
    inner_->start(chunk, index);
    if (chunk.rows != 0)
      watch_.onTables(buffer(index).first(chunk.rows));
  }
  void finish(size_t index) override { inner_->finish(index); }

  void clearLabels(uint64_t end) override { inner_->clearLabels(end); }
  void writeLabels(std::span<const uint32_t> addresses, std::span<const Block> labels) override {
    SecretVector<Block> watched(labels.begin(), labels.end());
    watch_.onWrite(addresses, watched);
    inner_->writeLabels(addresses, watched);
  }
  void readLabels(std::span<const uint32_t> addresses, std::span<Block> labels) override {
    inner_->readLabels(addresses, labels);
    watch_.onRead(addresses, labels);
  }

private:
  std::unique_ptr<Engine> inner_;
  Watch watch_;
};

} // namespace wavegate::test
