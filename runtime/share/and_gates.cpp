#include "runtime/share/and_gates.h"

namespace wavegate::share {
namespace {

/// Sets `to` to `value` XOR `mask`. The rest of the last word is zero, since the bits of `mask`
/// there belong to a later round.
void mask(Word *__restrict to, const Word *value, const Word *mask, size_t count) {
  for (size_t i = 0, words = wordsFor(count); i < words; ++i)
    to[i] = value[i] ^ mask[i];
  clearTail(to, count);
}

} // namespace

template <size_t Planes>
size_t AndGates::Dealer<Planes>::prepare(size_t count) {
  for (Words &plane : taken)
    growFor(plane, count + kWordBits);
  return wordsFor(count - std::min(count, spareBits));
}

template <size_t Planes>
void AndGates::Dealer<Planes>::deal(size_t count, std::array<Words, Planes> &hand) {
  const size_t fresh = prepare(count);
  for (size_t plane = 0; plane < Planes; ++plane) {
    growFor(hand[plane], count);
    extractBits(hand[plane].data(), taken[plane].data(), kWordBits - spareBits, count);
    taken[plane][0] = taken[plane][fresh];
  }
  spareBits += fresh * kWordBits - count;
}

/// Asharov, Lindell, Schneider and Zohner: the two halves of a word of products make 32 triples.
void AndGates::dealTriples(size_t count) {
  const size_t fresh = triples_.prepare(count);
  supplied_.resize(std::max(supplied_.size(), 2 * fresh));
  take_(std::span(supplied_).first(2 * fresh));
  // The sender's first factor meets the receiver's second, and the reverse.
  Word *__restrict const first = triples_.taken[isSender_ ? 0 : 1].data() + 1;
  Word *__restrict const second = triples_.taken[isSender_ ? 1 : 0].data() + 1;
  Word *__restrict const product = triples_.taken[2].data() + 1;
  const auto lows = [](Word even, Word odd) { return (even & UINT32_MAX) | odd << 32; };
  const auto highs = [](Word even, Word odd) { return even >> 32 | odd >> 32 << 32; };
  const ot::Products *const supplied = supplied_.data();
  for (size_t i = 0; i < fresh; ++i) {
    const ot::Products even = supplied[2 * i];
    const ot::Products odd = supplied[2 * i + 1];
    first[i] = lows(even.factors, odd.factors);
    second[i] = highs(even.factors, odd.factors);
    product[i] =
        (first[i] & second[i]) ^ lows(even.masks, odd.masks) ^ highs(even.masks, odd.masks);
  }
  triples_.deal(count, triple_);
}

void AndGates::dealProducts(size_t count, std::array<Words, 2> &hand) {
  const size_t fresh = products_.prepare(count);
  supplied_.resize(std::max(supplied_.size(), fresh));
  take_(std::span(supplied_).first(fresh));
  for (size_t i = 0; i < fresh; ++i) {
    products_.taken[0][i + 1] = supplied_[i].factors;
    products_.taken[1][i + 1] = supplied_[i].masks;
  }
  products_.deal(count, hand);
}

void AndGates::push(AndKind kind, Operand left, Operand right, size_t lanes) {
  Queue &queue = queueOf(kind);
  growFor(queue.left, queue.pushed + lanes);
  growFor(queue.right, queue.pushed + lanes);
  appendBits(queue.left.data(), queue.pushed, left.words, lanes, left.flip);
  appendBits(queue.right.data(), queue.pushed, right.words, lanes, right.flip);
  queue.pushed += lanes;
}

void AndGates::compute() {
  Queue &shared = queueOf(AndKind::Shared);
  size_t words = 0;
  for (Queue &queue : queues_) {
    queue.firstWord = words;
    words += wordsFor(queue.pushed) * (&queue == &shared ? 2 : 1);
    growFor(queue.results, queue.pushed);
  }
  if (words == 0)
    return;
  growFor(sent_, words * kWordBits);
  growFor(received_, words * kWordBits);

  maskShared(shared);
  for (const plan::Party owner : plan::kParties)
    maskKnown(queueKnownTo(owner), owner);
  exchange_(as_bytes(std::span(sent_).first(words)),
            as_writable_bytes(std::span(received_).first(words)));
  ++exchanges_;
  finishShared(shared);
  for (const plan::Party owner : plan::kParties)
    finishKnown(queueKnownTo(owner), owner);
  for (Queue &queue : queues_)
    queue.pushed = queue.popped = 0;
}

void AndGates::pop(AndKind kind, Word *results, size_t lanes) {
  Queue &queue = queueOf(kind);
  extractBits(results, queue.results.data(), queue.popped, lanes);
  queue.popped += lanes;
}

/// Each party sends x ⊕ a and y ⊕ b.
void AndGates::maskShared(Queue &queue) {
  if (queue.pushed == 0)
    return;
  dealTriples(queue.pushed);
  Word *const sent = sent_.data() + queue.firstWord;
  mask(sent, queue.left.data(), triple_[0].data(), queue.pushed);
  mask(sent + wordsFor(queue.pushed), queue.right.data(), triple_[1].data(), queue.pushed);
}

/// With d and e the sums of both parties' messages, a share is c ⊕ d·b ⊕ e·a. Alice adds d·e.
void AndGates::finishShared(Queue &queue) {
  const size_t words = wordsFor(queue.pushed);
  const Word addsBoth = -Word{party_ == plan::Party::Alice};
  const Word *const sent = sent_.data() + queue.firstWord;
  const Word *const received = received_.data() + queue.firstWord;
  const Word *const a = triple_[0].data();
  const Word *const b = triple_[1].data();
  const Word *const c = triple_[2].data();
  Word *__restrict const results = queue.results.data();
  for (size_t i = 0; i < words; ++i) {
    const Word d = sent[i] ^ received[i];
    const Word e = sent[words + i] ^ received[words + i];
    results[i] = c[i] ^ (d & b[i]) ^ (e & a[i]) ^ (d & e & addsBoth);
  }
}

/// The owner sends x, and the other party its share of y, each under its factor.
void AndGates::maskKnown(Queue &queue, plan::Party owner) {
  if (queue.pushed == 0)
    return;
  dealProducts(queue.pushed, product_[owner]);
  mask(sent_.data() + queue.firstWord, (owner == party_ ? queue.left : queue.right).data(),
       product_[owner][0].data(), queue.pushed);
}

void AndGates::finishKnown(Queue &queue, plan::Party owner) {
  const Word *const received = received_.data() + queue.firstWord;
  const auto &[factors, masks] = product_[owner];
  for (size_t i = 0, words = wordsFor(queue.pushed); i < words; ++i)
    queue.results[i] = masks[i] ^ (owner == party_ ? queue.left[i] & (queue.right[i] ^ received[i])
                                                   : factors[i] & received[i]);
}

} // namespace wavegate::share
