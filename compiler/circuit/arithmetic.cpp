#include "compiler/circuit/arithmetic.h"

#include "compiler/circuit/gate_limit.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <algorithm>
#include <map>

namespace wavegate::circuit {
namespace {

using Bits = Word::Bits;

/// For an operation on pairs of bits, of which at least half meet, at an adder's five gates each.
void requireFewPairs(const Xag &xag, const Word &a, const Word &b, size_t width) {
  const auto secretBits = [&](const Word &word) -> double {
    return llvm::count_if(word.slice(0, std::min(word.size(), width)),
                          [](Literal bit) { return !bit.isConstant(); });
  };
  requireFewGates(xag.size() + secretBits(a) * secretBits(b) * 5 / 2);
}

struct Division {
  Word quotient;
  Word remainder;
};

/// Restoring division of numbers that are not negative. After k rows the remainder has k bits,
/// so it is compared with the divisor's low k bits, and the divisor's others need only be zero.
Division divideMagnitudes(Xag &xag, const Word &dividend, const Word &divisor) {
  requireFewPairs(xag, dividend, divisor, dividend.size());
  const size_t rows = dividend.size() - 1;
  const size_t divisorBits = divisor.size() - 1;
  Bits fitsIn(std::max(rows, divisorBits) + 2, kTrue);
  for (size_t k = divisorBits; k-- > 0;)
    fitsIn[k] = xag.makeAnd(fitsIn[k + 1], ~divisor[k]);

  Bits quotient(rows);
  Bits rest;
  for (size_t row = rows; row-- > 0;) {
    rest.insert(rest.begin(), dividend[row]);
    Bits changes;
    Literal borrow = kFalse;
    for (size_t k = 0; k < rest.size(); ++k) {
      changes.push_back(xag.makeXor(divisor[k], borrow));
      borrow = xag.makeMajority(~rest[k], divisor[k], borrow);
    }
    quotient[row] = xag.makeAnd(~borrow, fitsIn[rest.size()]);
    rest.resize(std::min(rest.size(), divisorBits));
    for (size_t k = 0; k < rest.size(); ++k)
      rest[k] = xag.makeXor(rest[k], xag.makeAnd(quotient[row], changes[k]));
  }
  return {{quotient, false}, {rest, false}};
}

Division divideSigned(Xag &xag, const Word &dividend, const Word &divisor) {
  const auto magnitude = [&](const Word &value) {
    return Word(negateIf(xag, value.sign(), value, value.size()), false);
  };
  const Word top = magnitude(dividend);
  return divideMagnitudes(xag, top, magnitude(divisor));
}

} // namespace

void forEachDigit(llvm::APInt factor, llvm::function_ref<void(unsigned, bool)> add) {
  while (!factor.isZero()) {
    const unsigned shift = factor.countr_zero();
    const bool negative = shift + 1 < factor.getBitWidth() && factor[shift + 1];
    add(shift, negative);
    if (negative)
      factor += llvm::APInt::getOneBitSet(factor.getBitWidth(), shift);
    else
      factor.clearBit(shift);
  }
}

Word::Word(Bits bits, bool isSigned) : bits_(std::move(bits)) {
  if (!isSigned || bits_.empty())
    bits_.push_back(kFalse);
  while (bits_.size() > 1 && bits_.back() == bits_[bits_.size() - 2])
    bits_.pop_back();
}

Word::Word(const llvm::APInt &value) {
  for (unsigned bit = 0, count = value.getSignificantBits(); bit < count; ++bit)
    bits_.push_back(Literal::constant(value[bit]));
}

Bits Word::slice(size_t first, size_t count) const {
  Bits bits(count);
  for (size_t k = 0; k < count; ++k)
    bits[k] = (*this)[first + k];
  return bits;
}

void Sum::add(const Word &term, const llvm::APInt &factor) {
  forEachDigit(factor, [&](unsigned shift, bool negative) { addShifted(term, shift, negative); });
}

void Sum::addShifted(const Word &term, unsigned shift, bool negative) {
  // The sign bit has a negative weight.
  for (size_t i = 0; i < term.size() && shift + i < columns_.size(); ++i)
    addBit(term[i], shift + i, negative != (i + 1 == term.size()));
}

void Sum::addBit(Literal bit, size_t column, bool negative) {
  if (bit == kFalse)
    return;
  // -x is ~x - 1.
  if (negative || bit == kTrue)
    ones_[column] += negative ? -1 : 1;
  if (bit != kTrue)
    columns_[column].push_back(bit.invertedIf(negative));
}

/// Leaves 0 or 1 in each column of the constant.
void Sum::carryOnes() {
  int64_t carry = 0;
  for (int64_t &ones : ones_) {
    carry += ones;
    ones = carry & 1;
    carry >>= 1;
  }
}

size_t Sum::heightOf(size_t column) const { return columns_[column].size() + ones_[column]; }

/// Runs a half adder on each column from `first` on, of which none has over two bits. That leaves
/// room for a second carry in the first.
void Sum::makeRoom(size_t first) {
  for (size_t column = columns_.size(); column-- > first;) {
    std::vector<Literal> &bits = columns_[column];
    if (ones_[column] != 0)
      bits.push_back(kTrue);
    ones_[column] = 0;
    bits.resize(2, kFalse);
    if (column + 1 < columns_.size())
      columns_[column + 1].push_back(xag_.makeAnd(bits[0], bits[1]));
    bits = {xag_.makeXor(bits[0], bits[1])};
  }
}

/// Sklansky's adder, on two numbers and a carry.
void Sum::addWithLookahead(size_t first, Bits &result) {
  Bits sums;
  Bits generates;
  for (size_t column = first; column < columns_.size(); ++column) {
    std::vector<Literal> &bits = columns_[column];
    if (ones_[column] != 0)
      bits.push_back(kTrue);
    bits.resize(3, kFalse);
    sums.push_back(xag_.makeXor(xag_.makeXor(bits[0], bits[1]), bits[2]));
    generates.push_back(xag_.makeMajority(bits[0], bits[1], bits[2]));
  }
  Bits propagates = sums;
  for (size_t span = 1; span < sums.size(); span *= 2) {
    for (size_t k = span; k < sums.size(); k = (k + 1) | span) {
      const size_t below = k / span * span - 1;
      generates[k] = xag_.makeXor(generates[k], xag_.makeAnd(propagates[k], generates[below]));
      propagates[k] = xag_.makeAnd(propagates[k], propagates[below]);
    }
  }
  for (size_t k = 0; k < sums.size(); ++k)
    result.push_back(k == 0 ? sums[k] : xag_.makeXor(sums[k], generates[k - 1]));
}

/// Returns the bit that stays in the column.
Literal Sum::addThree(Literal a, Literal b, Literal c, size_t column) {
  if (column + 1 < columns_.size()) {
    const Literal carry = xag_.makeMajority(a, b, c);
    addBit(carry, column + 1, false);
    if (carry == kTrue)
      carryOnes();
  }
  return xag_.makeXor(xag_.makeXor(a, c), b);
}

Bits Sum::finish(bool shallow) {
  carryOnes();
  Bits result;
  for (size_t column = 0; column < columns_.size(); ++column) {
    if (shallow && llvm::all_of(llvm::seq(column + 1, columns_.size()),
                                [&](size_t later) { return heightOf(later) <= 2; })) {
      if (heightOf(column) <= 3) {
        addWithLookahead(column, result);
        break;
      }
      makeRoom(column + 1);
    }
    // A queue, so that the adders form a shallow tree.
    std::vector<Literal> bits = std::move(columns_[column]);
    size_t next = 0;
    for (; bits.size() - next >= 3; next += 3)
      bits.push_back(addThree(bits[next], bits[next + 1], bits[next + 2], column));
    bits.resize(next + 2, kFalse);
    result.push_back(
        addThree(bits[next], bits[next + 1], Literal::constant(ones_[column] != 0), column));
  }
  return result;
}

Bits Sum::finishByArrival(Levels &levels) {
  carryOnes();
  Bits result;
  for (size_t column = 0; column < columns_.size(); ++column) {
    std::vector<Literal> bits = std::move(columns_[column]);
    std::multimap<uint32_t, Literal> byLevel; // It keeps the order of those on one level.
    for (const Literal bit : bits)
      byLevel.emplace(levels.of(bit), bit);
    std::ranges::transform(byLevel, bits.begin(), [](const auto &each) { return each.second; });
    // A sum bit takes no level, so it is as early as any that is left. The half adder comes first.
    Literal total = Literal::constant(ones_[column] != 0);
    size_t next = 0;
    if (bits.size() % 2 != 0)
      total = addThree(bits[next++], total, kFalse, column);
    for (; next < bits.size(); next += 2)
      total = addThree(bits[next + 1], bits[next], total, column);
    result.push_back(total);
  }
  return result;
}

Literal isEqual(Xag &xag, const Word &a, const Word &b) {
  std::vector<Literal> same;
  for (size_t k = 0; k < std::max(a.size(), b.size()); ++k)
    same.push_back(~xag.makeXor(a[k], b[k]));
  // Pairs keep their places whatever is constant, so comparisons with many constants share gates.
  for (size_t gap = 1; gap < same.size(); gap *= 2)
    for (size_t k = 0; k + gap < same.size(); k += 2 * gap)
      same[k] = xag.makeAnd(same[k], same[k + gap]);
  return same[0];
}

Literal isLess(Xag &xag, const Word &a, const Word &b) {
  const size_t top = std::max(a.size(), b.size()) - 1;
  Literal less = kFalse;
  // The highest bit that differs decides. A choice between a and b reuses a ^ b.
  for (size_t k = 0; k <= top; ++k) {
    const Literal differs = xag.makeXor(a[k], b[k]);
    const Literal wins = k < top ? b[k] : a[k];
    less = a[k].isConstant() || b[k].isConstant() || less.isConstant()
               ? xag.makeMajority(a[k].invertedIf(k < top), b[k].invertedIf(k == top), less)
               : xag.makeChoice(differs, wins, less);
  }
  return less;
}

Bits choose(Xag &xag, Literal condition, const Word &ifTrue, const Word &ifFalse, unsigned width) {
  Bits bits(width);
  for (unsigned k = 0; k < width; ++k)
    bits[k] = xag.makeChoice(condition, ifTrue[k], ifFalse[k]);
  return bits;
}

Bits negateIf(Xag &xag, Literal condition, const Word &value, unsigned width) {
  // Negating inverts each bit above the lowest 1.
  Bits bits(width);
  Literal pending = condition;
  for (unsigned k = 0; k < width; ++k) {
    const Literal flipped = xag.makeXor(value[k], condition);
    bits[k] = xag.makeXor(flipped, pending);
    pending = xag.makeAnd(pending, flipped);
  }
  return bits;
}

Bits shiftLeft(Xag &xag, const Word &value, const Word &amount, unsigned width) {
  Word result = value;
  for (size_t k = 0; k + 1 < amount.size(); ++k) {
    const size_t distance = k < 32 ? std::min<size_t>(size_t{1} << k, width) : width;
    Bits moved(distance, kFalse);
    moved.append(result.slice(0, width - distance));
    result = {choose(xag, amount[k], {moved, true}, result, width), true};
  }
  return result.slice(0, width);
}

Bits shiftRight(Xag &xag, const Word &value, const Word &amount, unsigned width) {
  // Long moves first: each leaves fewer bits that can still reach the result.
  Word result = value;
  for (size_t k = amount.size() - 1; k-- > 0;) {
    const size_t distance = size_t{1} << std::min<size_t>(k, 32);
    result = {choose(xag, amount[k], {result.slice(distance, result.size()), true}, result,
                     result.size()),
              true};
  }
  return result.slice(0, width);
}

Bits divide(Xag &xag, const Word &dividend, const Word &divisor, unsigned width) {
  const Word quotient = divideSigned(xag, dividend, divisor).quotient;
  return negateIf(xag, xag.makeXor(dividend.sign(), divisor.sign()), quotient, width);
}

Bits remainder(Xag &xag, const Word &dividend, const Word &divisor, unsigned width) {
  return negateIf(xag, dividend.sign(), divideSigned(xag, dividend, divisor).remainder, width);
}

} // namespace wavegate::circuit
