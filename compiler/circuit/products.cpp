// The schoolbook method pays twice for each pair of bits: for their AND, and for the adder that
// takes it in. But x AND y is (x + y - (x XOR y)) / 2, and XOR is free, so a product is also a
// correction less the XORs of all pairs. That is the controlled add-subtract multiplier of Litinski
// (2024), at one AND a pair. Karatsuba's method then saves a quarter of the pairs, level by level.
#include "compiler/circuit/products.h"

#include "compiler/circuit/gate_limit.h"

#include <llvm/ADT/DenseSet.h>

#include <cmath>
#include <map>

namespace wavegate::circuit {
namespace {

/// No split pays for a factor with fewer bits.
constexpr int64_t kLeastBitsToSplit = 16;
/// A bit in one of a sum's top columns has few carries or none. It is as if this many were free.
constexpr int64_t kFreeColumns = 2;

/// The bits of a factor that count. If it is signed, the last has a negative weight.
struct Factor {
  Word::Bits bits;
  bool isSigned = false;

  /// Modulo 2^width.
  Factor(const Word &word, size_t width)
      : bits(word.slice(0, std::min(word.size(), width))), isSigned(true) {
    while (!bits.empty() && bits.back() == kFalse) {
      bits.pop_back();
      isSigned = false;
    }
  }

  [[nodiscard]] int64_t size() const { return std::ssize(bits); }
  [[nodiscard]] bool isNegative(int64_t bit) const { return isSigned && bit + 1 == size(); }
  [[nodiscard]] Word word() const { return {bits, isSigned}; }
  [[nodiscard]] Word low(size_t count) const { return {word().slice(0, count), false}; }
  [[nodiscard]] Word high(size_t first) const {
    return {word().slice(first, std::max(bits.size(), first) + 1 - first), true};
  }
  friend bool operator==(const Factor &, const Factor &) = default;
};

struct Extent {
  int64_t bits;
  bool isSigned;
  friend auto operator<=>(const Extent &, const Extent &) = default;
};

/// All that the cost of a product depends on, if no gate folds.
struct Shape {
  Extent a; ///< The longer.
  Extent b;
  int64_t width;
  bool isSquare;

  Shape(Extent first, Extent second, int64_t room, bool square)
      : a(first), b(second), width(std::clamp<int64_t>(room, 0, a.bits + b.bits + kFreeColumns)),
        isSquare(square) {
    for (Extent *factor : {&a, &b})
      if (factor->bits >= width)
        *factor = {width, true};
    if (a < b)
      std::swap(a, b);
  }
  friend auto operator<=>(const Shape &, const Shape &) = default;
};

/// The pairs of an i below `n` and a j below `m` whose sum is below `limit`.
int64_t countPairs(int64_t n, int64_t m, int64_t limit) {
  const auto triangle = [](int64_t side) { return side > 0 ? side * (side + 1) / 2 : 0; };
  return triangle(limit) - triangle(limit - n) - triangle(limit - m) + triangle(limit - n - m);
}

/// AND gates, by what they do.
struct Price {
  int64_t pairs;  ///< These take a bit of each factor.
  int64_t adders; ///< One for each bit that goes into the sum.

  [[nodiscard]] int64_t gates() const { return pairs + adders; }
  /// In half gates, if a party knows a factor.
  [[nodiscard]] int64_t rows() const { return pairs + 2 * adders; }
};

Price priceOfAnds(const Shape &shape) {
  const auto below = [&](int64_t limit) {
    const int64_t pairs = countPairs(shape.a.bits, shape.b.bits, limit - shape.isSquare);
    return shape.isSquare ? (pairs - std::min(shape.a.bits, limit / 2)) / 2 : pairs;
  };
  const int64_t paid = shape.width - kFreeColumns;
  return {below(shape.width),
          below(paid) + (shape.isSquare ? std::min(shape.a.bits, (paid + 1) / 2) : 0)};
}

Price priceOfXors(const Shape &shape) {
  const int64_t paid = shape.width - kFreeColumns;
  const auto edgeOf = [&](Extent own, Extent other) {
    const auto from = [&](int64_t column) {
      return std::clamp<int64_t>(paid - column - shape.isSquare, 0, own.bits - 1);
    };
    return Price{own.bits - 1, from(1) + (other.isSigned ? 0 : from(other.bits))};
  };
  const Price first = edgeOf(shape.a, shape.b);
  const Price second = edgeOf(shape.b, shape.a);
  const int64_t inner = countPairs(shape.a.bits - 1, shape.b.bits - 1, paid - 1 - shape.isSquare);
  if (shape.isSquare)
    return {first.pairs,
            1 + first.adders + (inner - std::clamp<int64_t>((paid - 1) / 2, 0, first.pairs)) / 2};
  return {1 + first.pairs + second.pairs, 1 + first.adders + second.adders + inner};
}

/// The widths that hold the two sums of Karatsuba's method.
Extent outerExtent(const Shape &shape, int64_t half) {
  const bool isSigned = !shape.isSquare && (shape.a.isSigned || shape.b.isSigned);
  return {std::max(2 * half + isSigned, shape.a.bits + shape.b.bits - half) + 1, isSigned};
}
Extent differenceExtent(Extent factor, int64_t half) { return {half + 1 + factor.isSigned, true}; }

class Multiplier {
public:
  Multiplier(Xag &xag, bool shallow) : xag_(xag), shallow_(shallow) {}

  /// Adds or subtracts a * b * 2^shift.
  void add(Sum &sum, const Word &first, const Word &second, int64_t shift, bool negative) {
    Factor a(first, std::max<int64_t>(sum.width() - shift, 0));
    Factor b(second, std::max<int64_t>(sum.width() - shift, 0));
    if (a.bits.empty() || b.bits.empty())
      return;
    const auto zerosOf = [](const Factor &factor) -> int64_t {
      return llvm::find_if(factor.bits, [](Literal bit) { return bit != kFalse; }) -
             factor.bits.begin();
    };
    if (const int64_t zeros = zerosOf(a) + zerosOf(b); zeros > 0)
      return add(sum, a.high(zerosOf(a)), b.high(zerosOf(b)), shift + zeros, negative);
    if (Extent{a.size(), a.isSigned} < Extent{b.size(), b.isSigned})
      std::swap(a, b);
    const Product product{
        sum,      a,
        b,        shift,
        negative, {{a.size(), a.isSigned}, {b.size(), b.isSigned}, sum.width() - shift, a == b}};
    const Recipe recipe = recipeFor(product);
    // Each AND of an adder comes with XORs.
    requireFewGates(xag_.size() + 2.5 * recipe.gates);
    switch (recipe.method) {
    case Method::Ands:
      return addAnds(product);
    case Method::Xors:
      return addXors(product);
    case Method::Parts:
      return addParts(product, recipe.cut);
    case Method::Karatsuba:
      return addKaratsuba(product, recipe.cut);
    }
  }

private:
  enum class Method : uint8_t { Ands, Xors, Parts, Karatsuba };

  struct Recipe {
    Method method;
    int64_t gates;
    int64_t cut = 0; ///< The bits of a factor's low part.
  };

  struct Product {
    Sum &sum;
    const Factor &a;
    const Factor &b;
    int64_t shift;
    bool negative;
    Shape shape;

    /// A square takes a pair of unlike bits once, a column higher.
    [[nodiscard]] int64_t columnOf(int64_t i, int64_t j) const {
      return shift + i + j + (shape.isSquare && i != j);
    }
    [[nodiscard]] bool subtracts(int64_t i, int64_t j) const {
      return negative != (a.isNegative(i) != b.isNegative(j));
    }
  };

  /// Only the schoolbook method gains from bits that are constant or that repeat.
  Recipe recipeFor(const Product &product) {
    double pairs = 1;
    double adders = 1;
    for (const Factor *factor : {&product.a, &product.b}) {
      llvm::SmallDenseSet<uint32_t, 32> nodes;
      for (const Literal bit : factor->bits)
        if (!bit.isConstant())
          nodes.insert(bit.node());
      pairs *= static_cast<double>(nodes.size()) / factor->size();
      adders *= 1 - static_cast<double>(llvm::count(factor->bits, kFalse)) / factor->size();
    }
    const Price full = priceOfAnds(product.shape);
    const Price ands{std::llround(full.pairs * pairs), std::llround(full.adders * adders)};
    const Recipe best = cheapest(product.shape);
    const int64_t rows =
        best.method == Method::Xors ? priceOfXors(product.shape).rows() : 2 * best.gates;
    return best.gates < ands.gates() && rows <= ands.rows() ? best
                                                            : Recipe{Method::Ands, ands.gates()};
  }

  Recipe cheapest(const Shape &shape) {
    if (shape.b.bits < 2)
      return {Method::Ands, shape.b.bits == 0 ? 0 : priceOfAnds(shape).gates()};
    Recipe best{Method::Xors, priceOfXors(shape).gates()};
    if (shallow_ || shape.b.bits < kLeastBitsToSplit)
      return best;
    if (const auto known = recipes_.find(shape); known != recipes_.end())
      return known->second;
    const auto consider = [&](Recipe other) { best = other.gates < best.gates ? other : best; };
    const auto [a, b, width, isSquare] = shape;
    if (const int64_t half = (a.bits + 1) / 2; b.bits > half + 1 && width > a.bits)
      consider({Method::Karatsuba, gatesOfKaratsuba(shape, half), half});
    // Karatsuba's method wants factors of one length, and all of their product. So a long factor is
    // cut into lengths of the short one, and one that is cut short as Mulders (2000) does.
    const int64_t lengths = (a.bits + b.bits * 3 / 4) / b.bits;
    if (const int64_t cut = lengths > 1 ? lengths / 2 * b.bits : width * 5 / 8; cut < a.bits)
      consider({Method::Parts, gatesOfParts(shape, cut), cut});
    return recipes_[shape] = best;
  }

  int64_t gatesOf(Extent a, Extent b, int64_t width, bool isSquare) {
    return cheapest({a, b, width, isSquare}).gates;
  }

  int64_t gatesOfParts(const Shape &shape, int64_t cut) {
    const Extent low{cut, false};
    const Extent high{shape.a.bits - cut, shape.a.isSigned};
    if (!shape.isSquare)
      return gatesOf(low, shape.b, shape.width, false) +
             gatesOf(high, shape.b, shape.width - cut, false);
    return gatesOf(low, low, shape.width, true) + gatesOf(low, high, shape.width - cut - 1, false) +
           gatesOf(high, high, shape.width - 2 * cut, true);
  }

  int64_t gatesOfKaratsuba(const Shape &shape, int64_t half) {
    const auto [a, b, width, isSquare] = shape;
    const int64_t outer = std::min(outerExtent(shape, half).bits, width);
    // The outer sum's bits need no adder on their way out, but most of its columns take a half
    // adder or a constant. Its second copy goes in, and each difference takes an adder a bit.
    const int64_t joining =
        outer * 3 / 4 + std::min(outer, width - half) + (isSquare ? 1 : 2) * half;
    return joining + gatesOf({half, false}, {half, false}, outer, isSquare) +
           gatesOf({a.bits - half, a.isSigned}, {b.bits - half, b.isSigned}, outer - half,
                   isSquare) +
           gatesOf(differenceExtent(a, half), differenceExtent(b, half), width - half, isSquare);
  }

  void addAnds(const Product &product) {
    const auto &[sum, a, b, shift, negative, shape] = product;
    for (int64_t i = 0; i < a.size(); ++i)
      for (int64_t j = shape.isSquare ? i : 0; j < b.size() && product.columnOf(i, j) < sum.width();
           ++j)
        sum.addBit(xag_.makeAnd(a.bits[i], b.bits[j]), product.columnOf(i, j),
                   product.subtracts(i, j));
  }

  /// Only the bits from 1 on meet by XOR. Their weights add up to -2 in a signed factor, and to
  /// 2^n - 2 in another. So the correction takes each bit x of the other factor away once, which
  /// merges with the pair of x and bit 0, and for an unsigned factor also adds it n - 1 columns up.
  void addXors(const Product &product) {
    const auto &[sum, a, b, shift, negative, shape] = product;
    sum.addBit(xag_.makeAnd(a.bits[0], b.bits[0]), shift, product.subtracts(0, 0));
    const auto addEdge = [&](const Factor &own, const Factor &other) {
      for (int64_t i = 1; i < own.size() && product.columnOf(i, 0) < product.sum.width(); ++i) {
        const int64_t column = product.columnOf(i, 0);
        const bool subtracts = product.negative != own.isNegative(i);
        product.sum.addBit(xag_.makeAnd(own.bits[i], ~other.bits[0]), column, !subtracts);
        if (!other.isSigned && column + other.size() - 1 < product.sum.width())
          product.sum.addBit(own.bits[i], column + other.size() - 1, subtracts);
      }
    };
    addEdge(a, b);
    if (!shape.isSquare)
      addEdge(b, a);
    for (int64_t i = 1; i < a.size(); ++i)
      for (int64_t j = shape.isSquare ? i + 1 : 1;
           j < b.size() && product.columnOf(i, j) <= sum.width(); ++j)
        sum.addBit(xag_.makeXor(a.bits[i], b.bits[j]), product.columnOf(i, j) - 1,
                   !product.subtracts(i, j));
  }

  void addParts(const Product &product, int64_t cut) {
    const auto &[sum, a, b, shift, negative, shape] = product;
    const Word low = a.low(cut);
    const Word high = a.high(cut);
    if (!shape.isSquare) {
      add(sum, low, b.word(), shift, negative);
      return add(sum, high, b.word(), shift + cut, negative);
    }
    add(sum, low, low, shift, negative);
    add(sum, low, high, shift + cut + 1, negative);
    add(sum, high, high, shift + 2 * cut, negative);
  }

  /// With B = 2^half, (a0 + a1 B)(b0 + b1 B) is (a0 b0 + a1 b1 B)(1 + B) - (a0 - a1)(b0 - b1) B.
  void addKaratsuba(const Product &product, int64_t half) {
    const auto &[sum, a, b, shift, negative, shape] = product;
    const Extent extent = outerExtent(shape, half);
    Sum outer(xag_, std::min(extent.bits, shape.width));
    add(outer, a.low(half), b.low(half), 0, false);
    add(outer, a.high(half), b.high(half), half, false);
    const Word outerWord(outer.finish(), extent.isSigned);
    sum.addShifted(outerWord, shift, negative);
    sum.addShifted(outerWord, shift + half, negative);
    const auto differenceOf = [&](const Factor &factor) {
      Sum difference(xag_, differenceExtent({factor.size(), factor.isSigned}, half).bits);
      difference.addShifted(factor.low(half), 0, false);
      difference.addShifted(factor.high(half), 0, true);
      return Word(difference.finish(), true);
    };
    const Word first = differenceOf(a);
    add(sum, first, differenceOf(b), shift + half, !negative);
  }

  Xag &xag_;
  bool shallow_;
  std::map<Shape, Recipe> recipes_;
};

} // namespace

void addProduct(Sum &sum, const Word &a, const Word &b, const llvm::APInt &factor, bool shallow) {
  Multiplier multiplier(sum.xag(), shallow);
  forEachDigit(factor,
               [&](unsigned shift, bool negative) { multiplier.add(sum, a, b, shift, negative); });
}

} // namespace wavegate::circuit
