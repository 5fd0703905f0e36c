#include "compiler/circuit/xag.h"

#include "compiler/circuit/gate_limit.h"

#include <algorithm>
#include <span>

namespace wavegate::circuit {
namespace {

/// Multiplying by an odd number keeps keys distinct and spreads both halves over the hash table.
uint64_t keyOf(Literal a, Literal b) {
  return llvm::rotl((uint64_t{a.node()} << 32 | b.node()) * 0x9e3779b97f4a7c15, 32);
}

} // namespace

void Xag::apportionLines(uint32_t first, const LineWeights &weights) {
  const std::span<Node> added = std::span(nodes_).subspan(first);
  double total = 0;
  for (const auto &[line, weight] : weights)
    total += weight;
  if (total == 0)
    return;
  const double each =
      total / std::max<ptrdiff_t>(1, std::ranges::count(added, Kind::And, &Node::kind));
  auto portion = weights.begin();
  double position = each / 2;
  for (Node &node : added) {
    if (node.kind != Kind::And)
      continue;
    for (; position >= portion->second && std::next(portion) != weights.end(); ++portion)
      position -= portion->second;
    node.line = portion->first;
    position += each;
  }
}

Literal Xag::addInput() { return append(Kind::Input); }

Literal Xag::makeXor(Literal a, Literal b) {
  const bool inverted = a.inverted() != b.inverted();
  const Literal low(std::min(a.node(), b.node()), false);
  const Literal high(std::max(a.node(), b.node()), false);
  if (low == high || low.isConstant())
    return (low == high ? kFalse : high).invertedIf(inverted);
  if (const Node &inner = nodes_[high.node()];
      inner.kind == Kind::Xor && (inner.left == low || inner.right == low))
    return (inner.left == low ? inner.right : inner.left).invertedIf(inverted);
  const auto [entry, isNew] = xors_.try_emplace(keyOf(low, high), size());
  if (isNew)
    append(Kind::Xor, low, high);
  return {entry->second, inverted};
}

Literal Xag::makeAnd(Literal a, Literal b) {
  if (b < a)
    std::swap(a, b);
  if (a == kFalse || a == ~b)
    return kFalse;
  if (a == kTrue || a == b)
    return b;
  if (const std::optional<Literal> simpler = absorb(a, b))
    return *simpler;
  const auto [entry, isNew] = ands_.try_emplace(keyOf(a, b), size());
  if (isNew)
    return append(Kind::And, a, b);
  // The four ANDs of two nodes differ only by XORs, so one gate serves them all.
  Literal product(entry->second, false);
  const Node known = nodes_[product.node()];
  if (known.left != a)
    product = makeXor(product, known.right);
  return known.right != b ? makeXor(product, a) : product;
}

/// a AND b, where b is itself an AND of a or of its inverse.
std::optional<Literal> Xag::absorb(Literal a, Literal b) const {
  const Node &inner = nodes_[b.node()];
  if (inner.kind != Kind::And)
    return std::nullopt;
  if (inner.left == ~a || inner.right == ~a)
    return b.inverted() ? a : kFalse;
  if (!b.inverted() && (inner.left == a || inner.right == a))
    return b;
  return std::nullopt;
}

Literal Xag::makeChoice(Literal condition, Literal ifTrue, Literal ifFalse) {
  if (condition.isConstant())
    return condition == kTrue ? ifTrue : ifFalse;
  if (ifTrue.isConstant() && !ifFalse.isConstant())
    return makeChoice(~condition, ifFalse, ifTrue);
  return makeXor(ifFalse, makeAnd(condition, makeXor(ifTrue, ifFalse)));
}

Literal Xag::makeMajority(Literal a, Literal b, Literal c) {
  if (a.isConstant() || b.isConstant())
    std::swap(a.isConstant() ? a : b, c);
  const Literal first = makeXor(a, c);
  return makeXor(c, makeAnd(first, makeXor(b, c)));
}

Literal Xag::append(Kind kind, Literal left, Literal right) {
  requireFewGates(size() + 1);
  nodes_.push_back({kind, line_, left, right});
  return {size() - 1, false};
}

} // namespace wavegate::circuit
