#include "compiler/analysis/search.h"

#include "compiler/analysis/ranges.h"

#include <numeric>

namespace wavegate::grid {
namespace {

using llvm::ConstantRange;
using Op = plan::Formula::Op;
using Box = std::vector<plan::Interval>;

ConstantRange spanning(plan::Interval values) { return toRange(values, 64); }

ConstantRange truthOf(llvm::CmpInst::Predicate predicate, const ConstantRange &a,
                      const ConstantRange &b) {
  return spanning({a.icmp(llvm::CmpInst::getInversePredicate(predicate), b) ? 0 : -1,
                   a.icmp(predicate, b) ? -1 : 0});
}

ConstantRange entriesOf(const Table &table, const ConstantRange &index) {
  const llvm::APInt *entry = index.getSingleElement();
  if (entry == nullptr)
    return table.range.sextOrTrunc(64);
  const int64_t value = entry->ult(table.entries.size()) ? table.entries[entry->getZExtValue()] : 0;
  return spanning({value, value});
}

ConstantRange rangeOfBinary(Op op, const ConstantRange &a, const ConstantRange &b) {
  const ConstantRange any = ConstantRange::getFull(64);
  switch (op) {
  case Op::Add:
    return a.add(b);
  case Op::Subtract:
    return a.sub(b);
  case Op::Multiply:
    return a.multiply(b);
  case Op::Divide:
    return b.getSignedMin().isStrictlyPositive() ? a.sdiv(b) : any;
  case Op::Remainder:
    return b.getSignedMin().isStrictlyPositive() ? a.srem(b) : any;
  case Op::And:
    return a.binaryAnd(b);
  case Op::Or:
    return a.binaryOr(b);
  case Op::Xor:
    return a.binaryXor(b);
  case Op::ShiftLeft:
    return b.getUnsignedMax().ult(64) ? a.shl(b) : any;
  case Op::ShiftRight:
    return b.getUnsignedMax().ult(64) ? a.ashr(b) : any;
  default:
    return truthOf(op == Op::Equal ? llvm::CmpInst::ICMP_EQ : llvm::CmpInst::ICMP_SLT, a, b);
  }
}

/// Bounds a formula over boxes of a region. Each node is held as an affine part plus the range of
/// the rest, so that a comparison such as j - w > M can use what the region says of j - M.
class BoxTester {
public:
  BoxTester(const Unit &unit, const Region &region, const plan::Formula &formula)
      : unit_(unit), formula_(formula) {
    for (const plan::Formula::Node &node : formula.nodes) {
      // The least constant has no negative.
      Enclosure enclosure{.affine = node.term.isConstant() ? 0 : node.term - node.term.constant()};
      const auto operand = [&](size_t k) { return enclosures_[node.operands[k]].affine; };
      if (node.op == Op::Add || node.op == Op::Subtract)
        enclosure.affine = operand(0) + operand(1) * (node.op == Op::Add ? 1 : -1);
      if (node.op == Op::Less || node.op == Op::Equal) {
        enclosure.gap = operand(0) - operand(1);
        enclosure.gaps = region.range(enclosure.gap);
      }
      enclosures_.push_back(std::move(enclosure));
    }
  }

  bool mayHold(const Box &box) {
    for (size_t i = 0; i < enclosures_.size(); ++i) {
      enclosures_[i].rest = restOf(i, box);
      enclosures_[i].whole = enclosures_[i].rest.add(spanning(enclosures_[i].affine.range(box)));
    }
    return enclosures_.back().whole != spanning({0, 0});
  }

  /// For each variable, after mayHold(): 0 if it feeds no node that is still open, 1 if it is only
  /// added and compared, and else 2. Ranges say little until those of the last kind are fixed.
  [[nodiscard]] std::vector<int> urgencies(size_t variables) const {
    std::vector<int> ofNode(enclosures_.size());
    std::vector<int> ofVariable(variables);
    ofNode.back() = 1;
    for (size_t i = enclosures_.size(); i-- > 0;) {
      const plan::Formula::Node &node = formula_.nodes[i];
      if (ofNode[i] == 0 || enclosures_[i].whole.isSingleElement())
        continue;
      const bool shifts = node.op == Op::ShiftLeft || node.op == Op::ShiftRight;
      for (size_t k = 0; k < operandCount(node.op); ++k) {
        const bool scrambles =
            node.op == Op::Lookup || node.op == Op::Remainder || (shifts && k == 1);
        ofNode[node.operands[k]] = std::max(ofNode[node.operands[k]], scrambles ? 2 : ofNode[i]);
      }
      for (size_t v = 0; v < variables; ++v)
        if (node.term.coefficient(v) != 0)
          ofVariable[v] = std::max(ofVariable[v], ofNode[i]);
    }
    return ofVariable;
  }

private:
  struct Enclosure {
    plan::Affine affine;
    plan::Affine gap; ///< Of a comparison: that between the affine parts of its operands.
    plan::Interval gaps;
    ConstantRange rest = spanning({});
    ConstantRange whole = spanning({});
  };

  [[nodiscard]] ConstantRange restOf(size_t number, const Box &box) const {
    const plan::Formula::Node &node = formula_.nodes[number];
    const Enclosure &a = enclosures_[node.operands[0]];
    const Enclosure &b = enclosures_[node.operands[1]];
    const ConstantRange zero = spanning({0, 0});
    switch (node.op) {
    case Op::Term:
      return spanning({node.term.constant(), node.term.constant()});
    case Op::Add:
    case Op::Subtract:
      return rangeOfBinary(node.op, a.rest, b.rest);
    case Op::Lookup:
      return entriesOf(unit_.tables[node.immediate], a.whole);
    case Op::Signed:
      return a.whole.sextOrTrunc(node.immediate).sextOrTrunc(64);
    case Op::Select: {
      const ConstantRange &c = enclosures_[node.operands[2]].whole;
      return a.whole == zero          ? c
             : a.whole.contains(zero) ? b.whole.unionWith(c, ConstantRange::Signed)
                                      : b.whole;
    }
    default:
      break;
    }
    if ((node.op != Op::Less && node.op != Op::Equal) ||
        std::max(a.whole.getMinSignedBits(), b.whole.getMinSignedBits()) > 62)
      return rangeOfBinary(node.op, a.whole, b.whole);
    const Enclosure &enclosure = enclosures_[number];
    const ConstantRange gaps = spanning(enclosure.gap.range(box))
                                   .intersectWith(spanning(enclosure.gaps), ConstantRange::Signed);
    return gaps.isEmptySet() ? zero : rangeOfBinary(node.op, gaps.add(a.rest).sub(b.rest), zero);
  }

  const Unit &unit_;
  const plan::Formula &formula_;
  std::vector<Enclosure> enclosures_;
};

std::vector<plan::Table> entriesOfAll(const Unit &unit) {
  std::vector<plan::Table> tables;
  tables.reserve(unit.tables.size());
  for (const Table &table : unit.tables)
    tables.push_back(table.entries);
  return tables;
}

} // namespace

Finding findPoint(const Unit &unit, const Region &region, const plan::Formula &condition,
                  int64_t budget) {
  if (region.empty())
    return {};
  const size_t variables = unit.sizes.size() + kRegionIndices;
  const std::vector<plan::Piece> pieces = region.pieces(Region(variables), variables);
  const std::vector<plan::Table> tables = entriesOfAll(unit);
  BoxTester tester(unit, region, condition);
  std::vector<Box> pending(1);
  for (size_t v = 0; v < variables; ++v)
    pending[0].push_back(region.range(plan::Affine::variable(v)));
  for (int64_t spent = 0; !pending.empty(); spent += std::ssize(condition.nodes)) {
    if (spent > budget)
      return {.gaveUp = true};
    Box box = std::move(pending.back());
    pending.pop_back();
    const auto meets = [&](const plan::Piece &piece) {
      return llvm::all_of(piece,
                          [&](const plan::Affine &bound) { return bound.range(box).high >= 0; });
    };
    if (llvm::none_of(pieces, meets) || !tester.mayHold(box))
      continue;
    const std::vector<int> urgency = tester.urgencies(variables);
    const auto rank = [&](size_t v) {
      return std::pair(box[v].count() > 1 ? urgency[v] : -1, box[v].count());
    };
    size_t next = 0;
    for (size_t v = 1; v < variables; ++v)
      next = rank(v) > rank(next) ? v : next;
    std::vector<int64_t> point;
    for (const plan::Interval &values : box)
      point.push_back(values.low);
    if (rank(next).first < 0 && condition.evaluate(point, tables) == 0)
      continue;
    if (rank(next).first < 0)
      return {point};
    const int64_t middle = std::midpoint(box[next].low, box[next].high);
    pending.push_back(box);
    pending.back()[next].low = middle + 1;
    box[next].high = middle;
    pending.push_back(std::move(box));
  }
  return {};
}

int64_t evaluateAt(const Unit &unit, const plan::Formula &formula, std::span<const int64_t> point) {
  return formula.evaluate(point, entriesOfAll(unit));
}

} // namespace wavegate::grid
