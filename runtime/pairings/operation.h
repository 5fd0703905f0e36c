// One operation of a batch, from its operands' words to its result's.
#pragma once

#include "runtime/pairings/points.h"

#include <cstddef>

namespace wavegate::pairings {

/// What is done with each pair of operands. In a group of composite order, both groups are one.
enum class Operation : uint32_t {
  Pair,
  Loop,           ///< A pairing without its final power.
  FinalPower,     ///< Of a product of such. It has no second operand.
  Product,        ///< Of two values.
  Power,          ///< Of a value, to a scalar.
  AddFirst,       ///< Of two points of the first group.
  AddSecond,      ///< Of two points of the second group.
  MultiplyFirst,  ///< A point, by a scalar.
  MultiplySecond, ///< A point, by a scalar.
  ClearCofactor,  ///< As MultiplyFirst, for any point of the curve.
};

/// Bits that tell which operands are invalid.
constexpr uint32_t kInvalidLeft = 1;
constexpr uint32_t kInvalidRight = 2;

/// In 32-bit words.
struct Widths {
  uint32_t left, right, result;
};

/// Operands and results lie end to end. A number is words, the lowest first; a point is x and y,
/// and a value its coefficients, each with the real part first.
struct Batch {
  Operation operation;
  uint32_t count;
  Widths widths;
  const uint32_t *left;
  const uint32_t *right;
  uint32_t *results;
  uint8_t *faults;
};

template <typename Group>
class Performer {
public:
  WAVEGATE_PORTABLE Performer(const Group &group, const Batch &batch, uint32_t index)
      : group_(group), left_(batch.left + size_t{index} * batch.widths.left),
        right_{batch.right + size_t{index} * batch.widths.right, batch.widths.right},
        result_(batch.results + size_t{index} * batch.widths.result) {}

  /// Returns the faults. The result means nothing if there is one.
  WAVEGATE_CALLED uint32_t perform(Operation operation) {
    if (operation <= Operation::Power)
      onValues(operation);
    else if (operation == Operation::AddSecond || operation == Operation::MultiplySecond)
      onPoints(group_.second(), operation == Operation::AddSecond, true);
    else
      onPoints(group_.first(), operation == Operation::AddFirst,
               operation != Operation::ClearCofactor);
    return (isLeftValid_ ^ 1) * kInvalidLeft | (isRightValid_ ^ 1) * kInvalidRight;
  }

private:
  using Base = typename Group::Base;
  using Value = typename Group::Value;

  /// Points and values consist of elements of the base field, and of nothing else.
  template <typename Whole>
  static constexpr uint32_t kElements =
      sizeof(Whole) / sizeof(Base); // NOLINT(bugprone-sizeof-expression)

  template <typename Whole>
  WAVEGATE_PORTABLE Whole read(const uint32_t *words, uint32_t &isValid) const {
    Whole whole;
    WAVEGATE_ROLLED
    for (uint32_t i = 0; i < kElements<Whole>; ++i)
      isValid &= group_.read(words + i * group_.numberWords(), reinterpret_cast<Base *>(&whole)[i]);
    return whole;
  }

  template <typename Whole>
  WAVEGATE_PORTABLE void write(const Whole &whole) const {
    WAVEGATE_ROLLED
    for (uint32_t i = 0; i < kElements<Whole>; ++i)
      group_.write(reinterpret_cast<const Base *>(&whole)[i], result_ + i * group_.numberWords());
  }

  WAVEGATE_CALLED void onValues(Operation operation) {
    Value value;
    if (operation <= Operation::Loop) {
      const auto p = read<Affine<Base>>(left_, isLeftValid_);
      const auto q = read<Affine<typename Group::Twisted>>(right_.words, isRightValid_);
      isLeftValid_ &= group_.loop(p, q, value);
      isRightValid_ &= group_.contains(q);
      value.assignIf(p.isInfinity() | q.isInfinity(), group_.one());
    } else {
      value = read<Value>(left_, isLeftValid_);
    }
    if (operation == Operation::Pair || operation == Operation::FinalPower)
      value = group_.finalPower(value);
    if (operation == Operation::Product)
      value = value * read<Value>(right_.words, isRightValid_);
    if (operation == Operation::Power)
      value = secretPower(
          group_.one(), value, right_, [](const Value &a) { return a.squared(); },
          [](const Value &a, const Value &b) { return a * b; });
    write(value);
  }

  template <typename Field, bool HasLinearTerm>
  WAVEGATE_CALLED void onPoints(const Curve<Field, HasLinearTerm> &curve, bool adds,
                                bool needsMember) {
    const auto p = read<Affine<Field>>(left_, isLeftValid_);
    isLeftValid_ &= needsMember ? group_.contains(p) : curve.has(p);
    Projective<Field> result = curve.pointOf(p);
    if (adds) {
      const auto q = read<Affine<Field>>(right_.words, isRightValid_);
      isRightValid_ &= group_.contains(q);
      result = curve.sum(result, curve.pointOf(q));
    } else {
      result = curve.multiple(result, right_);
    }
    write(affineOf(group_, result));
  }

  const Group &group_;
  const uint32_t *left_;
  SecretNumber right_;
  uint32_t *result_;
  uint32_t isLeftValid_ = 1;
  uint32_t isRightValid_ = 1;
};

} // namespace wavegate::pairings
