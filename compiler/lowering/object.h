// Variables while a program is being unrolled. An array is held as a view of where it came from
// plus the cells assigned since, so a genome of a million letters costs nothing until it is read.
#pragma once

#include "compiler/ir/integers.h"

#include <map>
#include <memory>

namespace wavegate::lowering {

using frontend::Type;
using grid::Integers;
using grid::kAllBits;
using llvm::Value;

/// Thrown where a program unrolls to more than the compiler allows.
struct TooLong {};
constexpr int64_t kMaxUnrolled = int64_t{1} << 24;
/// Rolled loops of up to this many passes are unrolled after all, if only that can compile a
/// program.
constexpr double kMaxUnrolledAfterAll = 1 << 21;
/// Of the outputs that are written one by one.
constexpr int64_t kMaxOutputCells = int64_t{1} << 22;

class Lowerer;
class Carry;
class NestArray;
struct Object;

/// Which parties' inputs a value may come from, with a bit for each.
using Parties = uint8_t;
constexpr Parties kBothParties = 3;

/// All the cells of a leaf, as a function of their position. Outside the array they are zero.
class Elements {
public:
  Elements() = default;
  Elements(const Elements &) = delete;
  Elements &operator=(const Elements &) = delete;
  virtual ~Elements() = default;

  /// The position is public.
  virtual Value *load(Lowerer &reader, llvm::ArrayRef<Value *> position) = 0;
  /// Set if a loop that is being rolled assigns them. All other elements never change.
  virtual NestArray *assigned() { return nullptr; }
};

/// What the unassigned cells of an object hold: a part of something else, or zero.
struct Backing {
  enum class Kind { Zero, Input, Table, Outer, Carried };

  Kind kind = Kind::Zero;
  const frontend::Table *table = nullptr;
  /// A variable of the code around a grid. It cannot change while the grid's slots are lowered.
  const Object *outer = nullptr;
  int64_t firstCell = 0;
  unsigned arraysAbove = 0;             ///< How many arrays of that something enclose the part.
  Carry *carry = nullptr;               ///< A variable as a pass of a rolled loop finds it.
  std::shared_ptr<const Object> frozen; ///< Owns `outer`, if that is a copy.
};

struct Object {
  const Type *type;
  Backing backing;
  llvm::DenseMap<int64_t, Value *> cells;
  const llvm::Function *home; ///< The function that its cells belong to.
  size_t branchDepth;         ///< How many undecided branches were open when it was made.
  const frontend::Variable *variable = nullptr;
  /// By Leaf::number. They stand between the cells and the backing.
  std::map<size_t, std::shared_ptr<Elements>> leaves;
  bool isCarried = false; ///< By a rolled loop, which must see each change.
};

/// An array index that is not a constant.
struct Subscript {
  Value *index;
  const Type *array;
  unsigned arraysAbove; ///< Within the object.
};

/// A part of an object.
struct Place {
  std::shared_ptr<Object> object;
  const Type *type;
  int64_t firstCell = 0; ///< With every subscript at zero.
  unsigned arraysAbove = 0;
  llvm::SmallVector<Subscript, 2> subscripts;
  llvm::SmallVector<Subscript, 1> symbolic; ///< All indices into arrays of run-time length.
  bool outOfRange = false;
};

/// All the cells of a type that differ only in their array indices. Each has a store of its own.
struct Leaf {
  /// The leaf of one cell.
  Leaf(const Type &root, int64_t cell);

  /// The cell at these indices.
  [[nodiscard]] int64_t cellAt(llvm::ArrayRef<int64_t> indices) const;
  /// The indices of the leaf's own cell `cell`, the last running fastest.
  [[nodiscard]] llvm::SmallVector<int64_t, 4> indicesOf(int64_t cell) const;
  [[nodiscard]] int64_t cellCount() const;
  [[nodiscard]] std::vector<plan::Bounds> shape() const;
  /// In rising order.
  [[nodiscard]] std::vector<int64_t> assignedCells(const Object &object) const;

  const Type *scalar;
  size_t number = 0; ///< Among the root's leaves, in the order of plan::interfaceStores().
  int64_t firstCell = 0;
  llvm::SmallVector<const Type *, 4> arrays; ///< Outermost first.
  llvm::SmallVector<int64_t, 4> position;    ///< Of the cell that it was made from.
};

/// Those that have any cells, each made from its first.
[[nodiscard]] std::vector<Leaf> leavesOf(const Type &type);

} // namespace wavegate::lowering
