#include "runtime/protocol/conduit.h"

#include "runtime/prepared/preparation.h"

namespace wavegate::protocol {
namespace {

/// Takes the future, so that finished ones do not pile up in a chain.
void awaitEarlier(std::shared_future<void> &earlier) {
  if (const std::shared_future<void> taken = std::move(earlier); taken.valid())
    taken.get();
}

} // namespace

LinkConduit::LinkConduit(transport::Stream &stream, const Block *maskKey) : stream_(stream) {
  if (maskKey != nullptr)
    mask_.emplace(*maskKey);
}

uint64_t LinkConduit::post(std::span<Block> rows) {
  if (mask_)
    mask_->xorInto(rows);
  return stream_.post(as_writable_bytes(rows));
}

uint64_t DiskConduit::post(std::span<Block> rows) {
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

void DiskConduit::wait(uint64_t offset) {
  for (; !pending_.empty() && pending_.front().end <= offset; pending_.pop_front()) {
    pending_.front().unmasked.get();
    completed_ = pending_.front().end;
  }
}

} // namespace wavegate::protocol
