#include "runtime/mix/hand_over.h"

#include "runtime/crypto/random.h"
#include "runtime/ot/cot.h"
#include "runtime/share/supply.h"

namespace wavegate::mix {

HandOver::HandOver(transport::Link &link, Port &into, Block sessionId)
    : into_(into), connection_(link), zeros_(link), shares_(link), arrived_(link),
      thread_(link, [this, sessionId] { serve(sessionId); }) {}

void HandOver::order(Addresses addresses, Port &from) {
  from.readShares(addresses, shares_);
  if (into_.delta() == nullptr)
    return into_.writeFrom(std::move(addresses), arrived_);
  // All 128 bits are random: with a colour of 0, the evaluator's label would show the bit.
  Labels zeros = crypto::randomLabels(addresses.size());
  zeros_.push(zeros);
  into_.write(std::move(addresses), std::move(zeros));
}

void HandOver::finish() {
  zeros_.push({});
  shares_.push({});
  thread_.join();
}

/// A first transfer that serves nothing gets the base transfers out of the way.
void HandOver::serve(Block sessionId) {
  share::DuplexChannel channel(connection_);
  if (const crypto::Delta *delta = into_.delta()) {
    ot::CotSender transfers(channel, *delta, sessionId);
    std::ignore = transfers.offer(1);
    for (Labels zeros = zeros_.pop(); !zeros.empty(); zeros = zeros_.pop()) {
      Labels answers = transfers.offer(zeros.size());
      const SecretBits shares = shares_.pop();
      for (size_t i = 0; i < answers.size(); ++i)
        answers[i] = delta->encode(answers[i] ^ zeros[i], shares[i]);
      channel.send(as_bytes(std::span(answers)));
    }
    return;
  }
  ot::CotReceiver transfers(channel, sessionId);
  std::ignore = transfers.choose({0});
  for (SecretBits shares = shares_.pop(); !shares.empty(); shares = shares_.pop()) {
    Labels labels = transfers.choose(shares);
    Labels answers(labels.size());
    channel.receive(as_writable_bytes(std::span(answers)));
    std::ranges::transform(labels, answers, labels.begin(), std::bit_xor());
    arrived_.push(std::move(labels));
  }
}

} // namespace wavegate::mix
