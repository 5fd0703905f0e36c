// Integer operations as gates, each with the fewest ANDs that a simple construction gives.
#pragma once

#include "compiler/circuit/levels.h"

#include <llvm/ADT/APInt.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>

namespace wavegate::circuit {

/// A signed number, lowest bit first. Its last bit repeats for ever.
class Word {
public:
  using Bits = llvm::SmallVector<Literal, 4>;

  Word() : bits_{kFalse} {}
  /// With `isSigned`, the last of `bits` is the sign; otherwise zeros follow.
  Word(Bits bits, bool isSigned);
  explicit Word(const llvm::APInt &value);

  [[nodiscard]] Literal operator[](size_t bit) const { return bit < size() ? bits_[bit] : sign(); }
  [[nodiscard]] Literal sign() const { return bits_.back(); }
  /// The bits up to and including the first copy of the sign.
  [[nodiscard]] size_t size() const { return bits_.size(); }
  [[nodiscard]] Bits slice(size_t first, size_t count) const;

private:
  Bits bits_;
};

/// Calls `add(shift, negative)` for the digits of `factor` in the signed form with the fewest.
void forEachDigit(llvm::APInt factor, llvm::function_ref<void(unsigned, bool)> add);

/// A sum of many terms modulo 2^width, kept as the bits of each column and added up once. That
/// takes about one AND for each bit that goes in beyond those that come out.
class Sum {
public:
  Sum(Xag &xag, unsigned width) : xag_(xag), columns_(width), ones_(width) {}

  [[nodiscard]] Xag &xag() const { return xag_; }
  [[nodiscard]] int64_t width() const { return std::ssize(columns_); }

  /// `factor` has the sum's width.
  void add(const Word &term, const llvm::APInt &factor);
  void addShifted(const Word &term, unsigned shift, bool negative);
  void addBit(Literal bit, size_t column, bool negative);
  /// With `shallow`, carries look ahead, at about four times the gates.
  [[nodiscard]] Word::Bits finish(bool shallow = false);
  /// Adds the bits of each column in the order in which they arrive, with no more gates. Only one
  /// chain of carries then crosses the columns, which Lookahead can shorten.
  [[nodiscard]] Word::Bits finishByArrival(Levels &levels);

private:
  void carryOnes();
  [[nodiscard]] size_t heightOf(size_t column) const;
  Literal addThree(Literal a, Literal b, Literal c, size_t column);
  void makeRoom(size_t first);
  void addWithLookahead(size_t first, Word::Bits &result);

  Xag &xag_;
  std::vector<std::vector<Literal>> columns_;
  std::vector<int64_t> ones_; // The constant, as a count for each column.
};

[[nodiscard]] Literal isEqual(Xag &xag, const Word &a, const Word &b);
[[nodiscard]] Literal isLess(Xag &xag, const Word &a, const Word &b);

/// These give the low `width` bits of the result.
[[nodiscard]] Word::Bits choose(Xag &xag, Literal condition, const Word &ifTrue,
                                const Word &ifFalse, unsigned width);
[[nodiscard]] Word::Bits negateIf(Xag &xag, Literal condition, const Word &value, unsigned width);
/// `amount` is not negative.
[[nodiscard]] Word::Bits shiftLeft(Xag &xag, const Word &value, const Word &amount, unsigned width);
[[nodiscard]] Word::Bits shiftRight(Xag &xag, const Word &value, const Word &amount,
                                    unsigned width);
/// The quotient truncates. `divisor` is not zero.
[[nodiscard]] Word::Bits divide(Xag &xag, const Word &dividend, const Word &divisor,
                                unsigned width);
[[nodiscard]] Word::Bits remainder(Xag &xag, const Word &dividend, const Word &divisor,
                                   unsigned width);

} // namespace wavegate::circuit
