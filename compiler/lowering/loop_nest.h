// Keeps a nest of plain loops rolled, outside any slot. The nest is traced into equations, and
// those become maps, folds and recurrences.
#pragma once

#include "compiler/lowering/nest_shifts.h"

#include <deque>

namespace wavegate::lowering {

/// Runs a loop of the entry function or of a nest's body. Returns false, with no variable changed,
/// for a loop that is better unrolled or must be.
[[nodiscard]] bool rollNest(Lowerer &outside, const Loop &loop, int64_t leastPasses);

/// The cells of a GridRead in a nest, of which some indices are secret.
[[nodiscard]] Values readAtSecretInLoop(Lowerer &reader, const Expr &read, const Values &position);

struct Passes {
  grid::Region region; ///< Over the indices of the loops around, and one more.
  int64_t most;
  bool vary;
};

/// Thrown where a nest must be traced again, with what has been learnt about it.
struct Retrace {};

/// A variable that a loop assigns, as one pass finds it.
class Carry {
public:
  Carry(LoopBody &loop, const Place &variable);
  Carry(const Carry &) = delete;
  Carry &operator=(const Carry &) = delete;

  Value *cell(int64_t number);

  LoopBody &body;
  Place outside;
  Place inside;
  std::map<int64_t, Value *> starts; ///< Placeholders, by cell.
};

class LoopNest {
public:
  LoopNest(Lowerer &entry, NestAdvice &advice);
  LoopNest(const LoopNest &) = delete;
  LoopNest &operator=(const LoopNest &) = delete;
  ~LoopNest();

  void trace(const Loop &loop, const grid::Region &passes);
  [[nodiscard]] bool traceInner(Lowerer &outside, const Loop &loop, const Passes &passes);
  /// `cells` are the types of the grid's wires, and `slot` gives their values.
  void traceGrid(Lowerer &outside, size_t number, std::span<const Type *const> cells,
                 llvm::function_ref<Values(Lowerer &)> slot);
  [[nodiscard]] NestSize size();
  /// Has the entry function run the grids, and gives it what the nest leaves in its variables.
  void run(const NestSize &size);

  /// A loop of the nest, or a grid in it, that `outside` has come to.
  LoopBody &addBody(Lowerer &outside, const grid::Region &passes, std::vector<std::string> indices);
  /// Wherever the body's code is running.
  Equation &addEquation(LoopBody &body, Value *value, std::string name);
  /// Gives a new object the arrays that are followed by position. Null starts them at zero.
  void addArrays(LoopBody &body, Object &object, const Place *start);
  /// Has the next trace follow a leaf by position.
  [[noreturn]] void needElements(const Object &object, const Leaf &leaf);
  /// A placeholder for a read at a secret subscript, if a shift can serve it. Otherwise null.
  [[nodiscard]] Value *readShifted(LoopBody &reader, const Place &place, int64_t cell);
  /// The order of accesses and loops in the source. A shift has the time just before its loop's.
  [[nodiscard]] int64_t tick() { return clock_ += 2; }
  [[nodiscard]] bool isTraced() const { return isTraced_; }
  /// Null for a wire of a grid outside the nest.
  [[nodiscard]] NestArray *arrayOfWire(size_t store) const {
    return wires_.contains(store) ? wires_.at(store).get() : nullptr;
  }

private:
  struct Result {
    Place variable;
    Leaf leaf;
    Equation *equation;
    std::optional<int64_t> cell; ///< Nothing for the whole leaf.
    const NestArray *array = nullptr;
  };

  void traceLoop(Lowerer &outside, const Loop &loop, const grid::Region &passes);
  void traceBody(Lowerer &outside, const Loop &loop, const grid::Region &passes, bool takesPeriods);
  void unrollInner(Lowerer &outside, const Loop &loop, int64_t passes);
  [[nodiscard]] std::vector<Result> findResults();

  Lowerer &entry_;
  NestAdvice &advice_;
  std::deque<LoopBody> bodies_; // The first has no indices.
  std::deque<Equation> equations_;
  std::deque<Carry> carries_;
  std::vector<std::shared_ptr<NestArray>> arrays_;
  std::map<size_t, std::shared_ptr<NestArray>> wires_; // By store.
  std::vector<std::pair<Place, Place>>
      variables_; // Live afterwards: in the entry, and in the nest.
  std::vector<ShiftedRead> shiftedReads_;
  int64_t clock_ = 0;
  bool isTraced_ = false;
};

} // namespace wavegate::lowering
