#include "runtime/garble/table_channels.h"

namespace wavegate::garble {
namespace {

/// Takes the future, so that finished ones do not pile up in a chain.
void awaitEarlier(std::shared_future<void> &earlier) {
  if (const std::shared_future<void> taken = std::move(earlier); taken.valid())
    taken.get();
}

} // namespace

void TableMask::xorInto(std::span<Block> rows) {
  if (keys_.empty())
    return;
  cutter_.cut(rows, [&](std::span<Block> piece, size_t job, bool endsJob) {
    if (!stream_)
      stream_.emplace(keys_[job]);
    stream_->xorInto(piece);
    if (endsJob)
      stream_.reset();
  });
}

uint64_t LinkChannel::post(std::span<Block> rows) {
  mask_.xorInto(rows);
  return stream_.post(as_writable_bytes(rows));
}

uint64_t DiskChannel::post(std::span<Block> rows) {
  const Pending last = pending_.empty() ? Pending() : pending_.back();
  Pending next{posted_ += rows.size_bytes()};
  next.read = std::async(std::launch::async, [this, rows, earlier = last.read]() mutable {
    const StackWiper wiper; // A thread starts with its maker's registers.
    awaitEarlier(earlier);
    preparation_.readTables(rows);
  });
  next.unmasked = std::async(std::launch::async,
                             [this, rows, read = next.read, earlier = last.unmasked]() mutable {
                               const StackWiper wiper;
                               awaitEarlier(earlier);
                               awaitEarlier(read);
                               mask_.xorInto(rows);
                             });
  pending_.push_back(std::move(next));
  return posted_;
}

void DiskChannel::wait(uint64_t offset) {
  for (; !pending_.empty() && pending_.front().end <= offset; pending_.pop_front()) {
    pending_.front().unmasked.get();
    completed_ = pending_.front().end;
  }
}

} // namespace wavegate::garble
