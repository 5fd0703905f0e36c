#include "compiler/circuit/xag.h"

#include "compiler/circuit/gate_limit.h"

#include <algorithm>
#include <utility>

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

plan::Circuit liveCircuit(const Xag &xag, std::span<const Literal> outputs,
                          std::vector<uint32_t> &marked, std::vector<uint32_t> *lines) {
  std::vector<bool> live(xag.size());
  for (const Literal output : outputs)
    live[output.node()] = true;
  for (uint32_t node = xag.size(); node-- > 0;)
    if (live[node] && xag[node].isGate())
      live[xag[node].left.node()] = live[xag[node].right.node()] = true;

  plan::Circuit result;
  std::vector<Literal> copies(xag.size());
  const auto copy = [&](Literal literal) {
    return copies[literal.node()].invertedIf(literal.inverted());
  };
  for (uint32_t node = 1; node < xag.size(); ++node)
    if (!xag[node].isGate())
      copies[node] = plan::Circuit::input(result.inputCount++);
  for (uint32_t node = 1; node < xag.size(); ++node) {
    if (!live[node] || !xag[node].isGate())
      continue;
    copies[node] =
        result.addGate(xag[node].gateKind(), copy(xag[node].left), copy(xag[node].right));
    if (lines != nullptr)
      lines->resize(result.gates.size(), xag[node].line);
  }
  std::ranges::transform(outputs, std::back_inserter(result.outputs), copy);

  for (const uint32_t node : std::exchange(marked, {}))
    if (copies[node].node() >= result.firstGateNode())
      marked.push_back(copies[node].node() - result.firstGateNode());
  std::ranges::sort(marked);
  marked.erase(std::ranges::unique(marked).begin(), marked.end());
  return result;
}

} // namespace wavegate::circuit
