#pragma once

#include "compiler/ir/relation.h"
#include "compiler/lowering/nest_shifts.h"

namespace wavegate::lowering {

/// One leaf of an array that a nest assigns at public positions. While the nest is traced, each
/// read is a placeholder and each write an equation. Array dataflow analysis then finds the last
/// write before each read, so it makes no difference whether a loop works in place.
class NestArray : public Elements {
public:
  /// Each pass of `home` has an array of its own, which starts as `start` or else at zero.
  NestArray(LoopBody &home, const Leaf &leaf, std::string name, std::shared_ptr<Object> start);

  Value *load(Lowerer &reader, llvm::ArrayRef<Value *> position) override;
  NestArray *assigned() override { return this; }
  /// Only where the conditions around it hold, so branches need not undo it.
  void store(Lowerer &writer, llvm::ArrayRef<Value *> position, Value *value);

  [[nodiscard]] size_t accessCount() const { return reads_.size() + writes_.size(); }
  [[nodiscard]] double bitsWritten() const;
  [[nodiscard]] bool isWritten() const { return !writes_.empty(); }
  [[nodiscard]] bool hasRowsThatTakeTurns() const;
  [[nodiscard]] const LoopBody &home() const { return home_; }
  /// Whether the loop of a read may write an element before the read takes it. The read's subscript
  /// is its offset plus one of `added`, or else anything.
  [[nodiscard]] bool isOverwritten(const ShiftedRead &read,
                                   std::optional<plan::Interval> added) const;
  [[nodiscard]] const std::string &name() const { return name_; }

  /// These are the steps after the trace, and each is taken for all arrays before the next.
  void findSources();
  /// Turns a write that only adds to an element, pass after pass, into a fold.
  void findFolds();
  /// Gives each read its value. Returns whether the sources of the last repeat with a stride.
  bool resolveReads();

  bool isWire = false; ///< Of a grid in the nest, so each read comes after all writes.

private:
  /// The value of an element, as a tree of the conditions under which it was last assigned.
  struct Choice {
    Value *value;
    Value *condition = nullptr;
    Value *before = nullptr;
    std::array<std::shared_ptr<const Choice>, 2> arms; ///< If it is false, and true.
  };
  /// An element that the pass has read or written, and that no write since may have changed.
  struct Recent {
    LoopBody *body;
    std::vector<plan::Formula> position;
    grid::Region domain;
    std::shared_ptr<const Choice> choice;
    bool isWritten = false;
  };
  struct Source {
    Equation *equation;
    grid::Relation from;
  };
  struct Access {
    LoopBody *body;
    Values position;
    grid::Region domain;
    int64_t time;
    Value *placeholder = nullptr;          ///< Of a read.
    Equation *equation = nullptr;          ///< Of a write.
    std::vector<Source> sources;           ///< Of a read.
    std::optional<grid::Region> unwritten; ///< Where a read has none.
    bool isOfChain = false;                ///< It reads what a fold starts from.
  };
  using Conditions = std::vector<std::pair<Value *, bool>>;

  // nest_array.cpp
  [[nodiscard]] Conditions conditionsIn(LoopBody &body) const;
  Recent &find(LoopBody &body, llvm::ArrayRef<Value *> position, const grid::Region &domain);
  std::shared_ptr<const Choice> updated(LoopBody &body, const std::shared_ptr<const Choice> &old,
                                        std::span<const std::pair<Value *, bool>> conditions,
                                        Value *value) const;
  bool storePublicArm(Lowerer &writer, llvm::ArrayRef<Value *> position, Value *value);

  // array_flow.cpp
  [[nodiscard]] std::vector<plan::Formula> elementOf(const Access &access) const;
  /// The array's elements, after `first` variables that may be anything.
  [[nodiscard]] grid::Region box(size_t first) const;
  [[nodiscard]] bool liesInside(std::span<const plan::Formula> position,
                                const grid::Region &domain) const;
  bool fold(Access &write, Access &read, const std::vector<size_t> &dimensions);
  [[nodiscard]] Values positionWhereUnwritten(const Access &read) const;
  bool resolve(const Access &read);

  LoopBody &home_;
  size_t firstCondition_; // In the path of the home's code.
  Leaf leaf_;
  std::string name_;
  std::shared_ptr<Object> start_;
  std::vector<Recent> recent_;
  std::deque<Access> reads_;
  std::deque<Access> writes_;
};

/// The passes in which a body's code runs, as far as quasi-affine conditions tell.
[[nodiscard]] grid::Region exactDomain(LoopBody &body);

} // namespace wavegate::lowering
