#include "runtime/mix/port.h"

#include <algorithm>

namespace wavegate::mix {
namespace {

/// In addresses. The garbler is up to two turns ahead of the evaluator, and must not wait for it.
constexpr uint64_t kMostWaitingBits = 5 << 20;
constexpr uint64_t kWeightOfAnOrder = 16;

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

void Port::catchUp(uint64_t stretch, garble::Engine &engine) {
  for (Order order = orders_.pop(); order.releases != stretch; order = orders_.pop()) {
    if (order.releases != 0)
      throw std::logic_error("an engine has left out a stretch");
    if (order.target == nullptr) {
      engine.writeLabels(order.addresses,
                         order.source != nullptr ? order.source->pop() : std::move(order.labels));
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
