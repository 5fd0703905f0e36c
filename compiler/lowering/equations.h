// A loop nest as a system of recurrence equations. The body of each loop is lowered once, into a
// function of its counters that no plan will hold. What a pass takes from other passes stands in
// that function as a placeholder. Grids are then made from copies of the code.
#pragma once

#include "compiler/lowering/lowerer.h"

#include <llvm/ADT/SmallBitVector.h>

#include <unordered_map>

namespace wavegate::lowering {

struct LoopBody;

/// An equation whose values along one index are joined into one.
struct Fold {
  /// The greatest value is chosen by its high bits alone, so the order of the values counts.
  struct Ranking {
    unsigned unrankedBits;
    bool prefersLater;
  };

  frontend::Op op;
  size_t dimension;
  Value *identity;                 ///< A constant.
  std::optional<unsigned> lowBits; ///< If set, no others count.
  std::optional<Ranking> ranking;

  [[nodiscard]] Value *join(Value *earlier, Value *later, Integers &integers) const;
};

/// A value of a loop's body that other passes, other loops or the code after the nest may read.
struct Equation {
  LoopBody *body;
  Value *value; ///< Of a fold, its term.
  grid::Region region;
  std::string name;
  unsigned phase;         ///< How many loops of its body come before it.
  unsigned collapsed = 0; ///< A bit for each index that has been folded, and is 0 in its region.
  bool isCarried = false; ///< The next pass reads it.
  bool isAlwaysCopied = false;
  std::optional<Fold> fold; ///< Its result stands where the fold's index is 0.

  Parties parties = 0;
  bool isCopied = false; ///< Each reader has a copy of its code, so it needs no store.
  std::optional<size_t> store;
  std::vector<plan::Affine> address; ///< In the store, over the body's indices.

  /// What it can hold, as far as its code alone tells. A fold has joined at most so many terms.
  [[nodiscard]] llvm::ConstantRange range(int64_t terms = INT64_MAX) const;
};

struct Placeholder {
  enum class Kind {
    Pending,  ///< Its source is not yet known, but is one of `writers` if it has any.
    Alias,    ///< `value`, of the same body.
    Equation, ///< `equation` at `position`, where `guard` holds.
    Wire,     ///< `store` at `position`, where `guard` holds.
    Scalar,   ///< `value`, of the entry function.
    Element,  ///< `array` at `position`.
  };

  Kind kind = Kind::Pending;
  Value *value = nullptr;
  Equation *equation = nullptr;
  Values position;
  Value *guard = nullptr;
  size_t store = 0;
  std::shared_ptr<const CapturedArray> array;
  std::vector<Equation *> writers;

  /// Whether it is an equation of the reader's own pass.
  [[nodiscard]] bool isOfSamePass(LoopBody &reader) const;
};

/// The code of one loop, or with no indices that around the outermost.
struct LoopBody : Body {
  LoopBody(LoopNest &owner, Lowerer &outside, const grid::Region &points,
           std::vector<std::string> names);
  LoopBody(const LoopBody &) = delete;
  LoopBody &operator=(const LoopBody &) = delete;
  ~LoopBody();

  [[nodiscard]] size_t depth() const { return indexNames.size(); }
  Value *add(Placeholder placeholder, const llvm::ConstantRange &values);
  Value *addPending(const Type &scalar);
  /// With no guard, the equation's region must hold the position at every pass.
  Value *refer(Equation &equation, Values position, Value *onlyIf = nullptr);
  Value *readWire(size_t store, const Values &position);
  /// A public value, from a formula of isl's.
  Value *valueOfFormula(const plan::Formula &formula);
  /// Whether a pass lies in `part`.
  Value *isIn(const grid::Region &part);

  [[nodiscard]] const Placeholder *placeholderOf(const Value *value) const;
  /// Null for a placeholder, whose instructions mean nothing.
  [[nodiscard]] llvm::Instruction *instructionOf(Value *value) const;
  /// Without the casts that keep its value.
  [[nodiscard]] Value *bare(Value *value);
  /// Whether two values are the same expression.
  [[nodiscard]] bool areSame(Value *a, Value *b);
  /// Whether the value may be refused, as a wrap or a stray index. Its code must then stay.
  [[nodiscard]] bool isChecked(Value *value);
  /// What a secret value is made from, within this body.
  [[nodiscard]] llvm::SmallVector<Value *, 4> operandsOf(Value *value) const;
  /// Shows each secret value that `start` needs once, and goes on behind it if told to.
  void walk(Value *start, llvm::function_ref<bool(Value *)> visit);
  [[nodiscard]] const grid::Ranges &ranges();
  /// Roughly, of one instruction and of all so far.
  [[nodiscard]] double gatesOf(const Value *value);
  [[nodiscard]] double gates();
  /// Whether some part of a value that looks secret may come from no input.
  [[nodiscard]] bool mayBePublic(Value *value);
  /// `unsettled` is taken for what comes from other passes and is not yet known.
  [[nodiscard]] Parties partiesOf(Value *value, Parties unsettled);

  LoopNest &nest;
  LoopBody *parent;
  std::vector<std::string> indexNames;
  const grid::Region passes;
  grid::Region exact; ///< The passes that happen. It may have strides.
  const void *source = nullptr;
  frontend::SourceRange where;
  std::vector<int64_t> times; ///< When it and each loop around it began, outermost first.
  unsigned phase;             ///< How many loops of its parent come before it.
  unsigned loops = 0;
  /// The code that runs only at some remainders of the last index by `period`.
  struct Skipped {
    int64_t period = 1;
    double gates = 0;
    unsigned loops = 0; ///< In one branch.
  } skipped;
  bool isOverCells = false;  ///< See Loop::isOverCells.
  bool takesPeriods = false; ///< Each pass stands for several of the source's.
  std::vector<Equation *> equations;
  std::unordered_map<const Value *, Placeholder> placeholders;
  std::multimap<const Value *, size_t> narrowingsOf; ///< Set once all code is there.
  /// Values that several grids need, and that therefore have equations of their own.
  std::unordered_map<const Value *, Placeholder> shared;
  /// Conditions that pick among so many sources that classes for them would not pay.
  llvm::DenseSet<const Value *> unsplit;
  /// What its arrays have worked out of the conditions in it, and of those around it.
  std::map<const Value *, std::optional<grid::Region>> conditionRegions;
  llvm::DenseMap<const Value *, Value *> importedConditions;

  std::unique_ptr<Captures> captures;
  SlotState state;
  Frame frame;
  Lowerer lowerer;

private:
  grid::Ranges ranges_;
  const llvm::Instruction *lastRanged_ = nullptr;
  double gates_ = 0;
};

/// For each value of a body, which of some placeholders it is made from.
class Carriers {
public:
  Carriers(LoopBody &body, llvm::ArrayRef<Value *> starts);
  [[nodiscard]] const llvm::SmallBitVector &of(Value *value);

private:
  LoopBody &body_;
  llvm::SmallBitVector none_;
  std::unordered_map<const Value *, llvm::SmallBitVector> known_;
};

/// Whether `body` is `outer`, or lies within it.
[[nodiscard]] bool encloses(const LoopBody *outer, const LoopBody *body);
/// All that a scalar type holds.
[[nodiscard]] llvm::ConstantRange rangeOfType(const Type &scalar);
[[nodiscard]] Parties partiesOfEntry(Context &context, const Value *value);

} // namespace wavegate::lowering
