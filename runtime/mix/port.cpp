#include "runtime/mix/port.h"

#include <algorithm>

namespace wavegate::mix {
namespace {

/// In addresses. The garbler is up to two turns ahead of the evaluator, and must not wait for it.
constexpr uint64_t kMostWaitingBits = 3 << 20;
constexpr uint64_t kWeightOfAnOrder = 16;
constexpr size_t kMostSpares = 8;

} // namespace

Port::Port(const transport::Link &link) : orders_(link, kMostWaitingBits) {}

void Port::place(Order order) {
  const uint64_t weight = order.addresses.size() + kWeightOfAnOrder;
  orders_.push(std::move(order), weight);
}

void Port::write(Addresses addresses, Labels labels) {
  place({std::move(addresses), std::move(labels)});
}

void Port::writeFrom(Addresses addresses, Mailbox<Labels> &source) {
  place({.addresses = std::move(addresses), .source = &source});
}

void Port::readShares(Addresses addresses, Mailbox<SecretBits> &target) {
  place({.addresses = std::move(addresses), .target = &target});
}

void Port::release(uint64_t stretch) { place({.releases = stretch}); }

Labels Port::makeRoom(size_t count) {
  Labels room;
  std::unique_lock lock(mutex_);
  // The smallest that is large enough, so that what waits takes little more than its labels.
  const auto best = std::ranges::min_element(
      spares_, {}, [&](const Labels &spare) { return spare.capacity() - count; });
  if (best != spares_.end()) {
    if (best->capacity() >= count && best->capacity() <= 4 * count)
      room = std::move(*best);
    if (!room.empty() || spares_.size() == kMostSpares)
      spares_.erase(best);
  }
  lock.unlock();
  if (room.empty())
    room.reserve(count + count / 8);
  room.resize(count);
  return room;
}

void Port::catchUp(uint64_t stretch, garble::Engine &engine) {
  for (Order order = orders_.pop(); order.releases != stretch; order = orders_.pop()) {
    if (order.releases != 0)
      throw std::logic_error("an engine has left out a stretch");
    if (order.source != nullptr) {
      engine.writeLabels(order.addresses, order.source->pop());
      continue;
    }
    if (order.target == nullptr) {
      engine.writeLabels(order.addresses, order.labels);
      if (const std::lock_guard lock(mutex_); spares_.size() < kMostSpares)
        spares_.push_back(std::move(order.labels));
      continue;
    }
    Labels labels(order.addresses.size());
    engine.readLabels(order.addresses, labels);
    SecretBits shares(labels.size());
    std::ranges::transform(labels, shares.begin(), &Block::colour);
    order.target->push(std::move(shares));
  }
}

} // namespace wavegate::mix
