// The grid IR: what looks across slots. The code of each slot, and the code around the grids, is
// an LLVM function of one block. It works on signed integers, and reaches everything else through
// calls to declared functions, whose meanings Unit::roles gives.
#pragma once

#include "compiler/frontend/diagnostics.h"
#include "compiler/ir/region.h"
#include "compiler/ir/source_lines.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ValueHandle.h>

#include <deque>
#include <map>
#include <set>

namespace wavegate::grid {

/// A region's variables are the sizes and then this many indices; those not in use are zero.
constexpr size_t kRegionIndices = plan::kMaxStageDimensions;

/// Bounds are on values times this, so that they can grow by fractions.
constexpr int64_t kBoundScale = 12;

[[nodiscard]] unsigned signedBits(plan::Interval values);
[[nodiscard]] llvm::ConstantRange toRange(plan::Interval values, unsigned width);

/// At each position, a value (or its negative) times kBoundScale is at most the greatest of these.
struct Bound {
  std::vector<plan::Affine> forms;
  int64_t slope = 0; ///< The factor that all their indices share.
};

/// Values that pass between functions: an input, an output, one scalar of a grid's wire, or
/// something that a grid needs from the entry function.
struct Store {
  enum class Kind { Input, Output, Wire, Capture };

  Kind kind;
  plan::Store layout;           ///< The analysis of ranges narrows the bits of wires and captures.
  llvm::ConstantRange declared; ///< What its type holds. This is the width of its values in LLVM.
  llvm::ConstantRange range;    ///< What it is proved to hold.
  llvm::Function *read = nullptr;  ///< value (i64 position...)
  llvm::Function *write = nullptr; ///< void (value, i64 position...)
  size_t grid = 0;                 ///< The one that writes a wire, or reads a capture.
  /// An index of the grid that a wire's position lacks: one slot along it writes for all.
  std::optional<size_t> omittedIndex;
  std::array<std::vector<Bound>, 2> bounds; ///< On a wire, and on its negative.
  bool isOfVariable = false; ///< A wire that stands for a variable of a plain loop, which may wrap.
  bool isReadOutside = false; ///< The zero that it gives there counts.
};

struct Table {
  plan::Table entries;
  llvm::ConstantRange range;
  llvm::Function *lookup = nullptr; ///< value (i64 entry)
};

/// A slot's read of a wire, other than one that passes between a slot and its own loops.
struct Dependence {
  size_t store;
  Region readers;
  std::vector<std::optional<plan::Affine>> position; ///< Nothing for an index that is not affine.
  frontend::SourceRange where;
  std::optional<plan::Formula> guard; ///< If set, the read counts only where this is not zero.
};

/// An i1, and whether it is true.
struct Condition {
  llvm::WeakTrackingVH value;
  bool holds;
};

/// What a value must fit: a whole variable, a cell of a copied array or struct, or as an index the
/// length of an array.
enum class Fit : uint8_t { Variable, Cell, Index };

/// A value that is stored in a type which may not hold it, or an index that may be out of range.
struct Narrowing {
  llvm::WeakTrackingVH value;
  int64_t bits; ///< For an index, the length.
  bool isSigned;
  frontend::SourceRange where;
  /// When a wrap is an error: always in the code of a slot itself, and in the code near it if the
  /// value comes from a wire; never if it is meant. An index counts if it depends on no input.
  enum class Concern { None, FromWires, WithoutInputs, Always } concern;
  /// Only the bits count: a Boolean takes 1 as well as -1, and a row of cells is no number.
  bool takesEitherSign = false;
  Fit fit = Fit::Variable;
  bool isCutShort = false;           ///< High bits of `value` were dropped on the way.
  std::vector<Condition> conditions; ///< Under which it is stored.

  [[nodiscard]] bool holds(const llvm::ConstantRange &values) const;
  /// Whether the type keeps the meaning of the values, if not their bits.
  [[nodiscard]] bool suits(const llvm::ConstantRange &values) const;
};

/// A store that has not been shown to keep its value.
struct Wrap {
  int64_t bits;
  bool isSigned;
  Fit fit;
  bool mayBeNegative = false;
  std::string example; ///< Of a public value: "300 at d[3][4]".
};
using Wraps = std::map<frontend::SourceRange, Wrap>;

/// The positions of a grid that run the same code.
struct SlotClass {
  std::string name;
  Region region;
  /// void (indices...). It writes only its own position, and calls the grids of its loops.
  llvm::Function *body;
  std::vector<llvm::WeakTrackingVH> callResults;
  std::vector<Dependence> dependences;
  std::vector<Narrowing> narrowings;
  /// Its slots are few, and each holds up a wide slice: depth costs more than gates do.
  bool prefersShallow = false;
};

/// The terms of a loop that finds a least or greatest value. They are combined in any order.
struct Terms {
  const void *loop; ///< Its statement.
  size_t ordinal;   ///< Among the loops that lowering tried to roll.
  /// Set if the loop finds nothing else: the value that the slot starts it with.
  llvm::WeakTrackingVH start;
  bool seeksGreatest = false;
};

/// Positions at which a wire is public, so that its readers work it out for themselves.
struct PublicWire {
  size_t store;
  Region region;
  std::optional<plan::Affine> value; ///< If it is affine.
};

/// A grid of the program, or one that the compiler made for a reduction or for a loop in a slot.
/// A loop's grid has the slot's indices and one more.
struct Grid {
  std::string name;
  frontend::SourceRange where;
  std::vector<std::string> indices;
  std::vector<plan::Bounds> domain;
  std::vector<size_t> wires; ///< Stores.
  std::vector<SlotClass> classes;
  llvm::Function *marker = nullptr; ///< Calling it runs the grid.
  bool isLoop = false;              ///< A slot calls it, and not the entry function.
  bool isSerial = false;            ///< Each pass of its loop reads the one before.
  std::optional<Terms> terms;

  // Only for a grid of the program.
  bool isOfProgram = false;
  std::vector<PublicWire> publicWires;
  std::string form; ///< As plan::Stage::form.

  // Only for a grid that the entry function runs.
  std::vector<int64_t> schedule;
  int64_t lag = 0;
  size_t wavefront = 0;
};

struct Role {
  enum class Kind { Read, Write, Lookup, Size, Grid };
  Kind kind;
  size_t number; ///< Of the store, table, size or grid.
};

/// A whole program.
struct Unit {
  llvm::LLVMContext context;
  llvm::Module module{"wavegate", context};
  SourceLines lines{context};
  llvm::Function *entry = nullptr;
  std::vector<plan::Size> sizes;
  std::vector<llvm::Function *> sizeFunctions;
  std::vector<plan::Requirement> requirements;
  std::set<plan::Formula> required; ///< Their formulas.
  std::deque<Store> stores;         ///< Begins with the inputs and outputs.
  std::deque<Table> tables;
  std::deque<Grid> grids; ///< Those that nothing calls are left from failed attempts.
  std::vector<std::vector<size_t>> wavefronts; ///< The entry function's grids, as they run.
  std::vector<Narrowing> narrowings;           ///< Of the entry function.
  Wraps publicWraps;
  double rolledPasses = 0; ///< Of the loops outside slots that stay rolled.
  /// The others, by their counters, each with why it cannot stay rolled.
  std::map<frontend::SourceRange, std::string> unrolledLoops;
  /// Set where the program is lowered only to look for wraps, which is worth a slower analysis.
  bool seeksTightRanges = false;
  mutable int64_t relationWork = 0; ///< What relatedRange() has spent of its budget.
  llvm::DenseMap<const llvm::Value *, Role> roles;

  /// What `value` does, if it is a call of a declared function.
  [[nodiscard]] const Role *roleOf(const llvm::Value *value) const;
  [[nodiscard]] const Role *roleOf(const llvm::Value *value, Role::Kind kind) const;
  /// Adds to `values` the reads of wires in `function`, and all that it computes from any of them.
  void addFromWires(const llvm::Function &function,
                    llvm::DenseSet<const llvm::Value *> &values) const;
  llvm::Function *declare(const std::string &name, Role role, llvm::Type *result,
                          llvm::ArrayRef<llvm::Type *> parameters);
  void addSize(const plan::Size &size);
  /// Adds it, unless it is there.
  void require(const plan::Requirement &requirement);
  size_t addStore(Store::Kind kind, plan::Store layout, bool isSigned);
  size_t addTable(plan::Table entries, const std::string &name);

  [[nodiscard]] plan::Affine index(size_t dimension) const {
    return plan::Affine::variable(sizes.size() + dimension);
  }
  /// Every choice of sizes, and every position of `domain` at those sizes.
  [[nodiscard]] Region everywhere(std::span<const plan::Bounds> domain = {}) const;
  /// The part of a region in which each size is its maximum.
  [[nodiscard]] Region atLargest(Region region) const;
  /// A part of a grid as a plan holds it: without the constraints that the domain implies.
  [[nodiscard]] std::vector<plan::Piece> piecesOf(const Region &region, const Grid &grid) const;
  /// The least and greatest value in `region` of each of the first `dimensions` indices.
  [[nodiscard]] std::vector<plan::Interval> indexBox(const Region &region, size_t dimensions) const;
  /// Roughly how many positions a region has at the largest sizes. It knows a diagonal band.
  [[nodiscard]] double estimateSlots(const Region &region, size_t dimensions) const;
  /// Roughly how many positions have each size at its maximum, in a region that may have pieces far
  /// apart.
  [[nodiscard]] double slotsAtLargest(const Region &region, size_t dimensions) const;
  /// Every variable, with the indices replaced by `position` and then by zeros.
  [[nodiscard]] std::vector<plan::Affine> at(std::span<const plan::Affine> position) const;
  /// The grids that a function runs, in order.
  [[nodiscard]] std::vector<size_t> gridsOf(const llvm::Function &function) const;
  /// The grid, and then those of its loops.
  [[nodiscard]] std::vector<size_t> nestOf(size_t grid) const;
  /// The slice of a position.
  [[nodiscard]] plan::Affine slice(const Grid &grid) const;
  /// For messages: "d[0][3]", and " when N = 0" or nothing.
  [[nodiscard]] std::string describe(const Grid &grid, std::span<const int64_t> point) const;
  [[nodiscard]] std::string describeSizes(std::span<const int64_t> point) const;
};

} // namespace wavegate::grid
