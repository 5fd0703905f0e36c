// The grid IR: what looks across slots. The code of each slot, and the code around the grids, is
// an LLVM function of one block. It works on signed integers, and reaches everything else through
// calls to declared functions, whose meanings Unit::roles gives.
#pragma once

#include "compiler/frontend/diagnostics.h"
#include "compiler/grid/region.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ValueHandle.h>

#include <deque>

namespace wavegate::grid {

/// A region's variables are the sizes and then this many indices; those not in use are zero.
constexpr size_t kRegionIndices = 3;

/// Values that pass between functions: an input, an output, one scalar of a grid's wire, or
/// something that a grid needs from the code before it.
struct Store {
  enum class Kind { Input, Output, Wire, Capture };

  Kind kind;
  plan::Store layout;           ///< The analysis of ranges narrows the bits of wires and captures.
  llvm::ConstantRange declared; ///< What its type holds. This is the width of its values in LLVM.
  llvm::ConstantRange range;    ///< What it is proved to hold.
  llvm::Function *read = nullptr;  ///< value (i64 position...)
  llvm::Function *write = nullptr; ///< void (value, i64 position...)
};

struct Table {
  plan::Table entries;
  llvm::ConstantRange range;
  llvm::Function *lookup = nullptr; ///< value (i64 entry)
};

/// A slot's read of its own grid.
struct Dependence {
  size_t store;
  Region readers;
  std::vector<plan::Affine> position;
  frontend::SourceRange where;
};

/// The positions of a grid that run the same code.
struct SlotClass {
  std::string name;
  Region region;
  llvm::Function
      *body; ///< void (indices...). It writes every wire, and names no position to do so.
  std::vector<llvm::WeakTrackingVH> callResults;
};

struct Grid {
  std::string name;
  frontend::SourceRange where;
  std::vector<std::string> indices;
  std::vector<plan::Bounds> domain;
  std::vector<size_t> wires; ///< Stores.
  std::vector<SlotClass> classes;
  std::vector<Dependence> dependences;
  std::vector<int64_t> schedule;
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
  llvm::Function *entry = nullptr;
  std::vector<plan::Size> sizes;
  std::vector<llvm::Function *> sizeFunctions;
  std::deque<Store> stores; ///< Begins with the inputs and outputs.
  std::deque<Table> tables;
  std::deque<Grid> grids; ///< In the order in which the entry function calls them.
  llvm::DenseMap<const llvm::Value *, Role> roles;

  /// What `value` does, if it is a call of a declared function.
  [[nodiscard]] const Role *roleOf(const llvm::Value *value) const;
  [[nodiscard]] const Role *roleOf(const llvm::Value *value, Role::Kind kind) const;
  llvm::Function *declare(const std::string &name, Role role, llvm::Type *result,
                          llvm::ArrayRef<llvm::Type *> parameters);
  void addSize(const plan::Size &size);
  size_t addStore(Store::Kind kind, plan::Store layout, bool isSigned);
  size_t addTable(plan::Table entries, const std::string &name);

  [[nodiscard]] plan::Affine index(size_t dimension) const {
    return plan::Affine::variable(sizes.size() + dimension);
  }
  /// Every choice of sizes, and every position of `domain` at those sizes.
  [[nodiscard]] Region everywhere(std::span<const plan::Bounds> domain = {}) const;
  /// The least and greatest value in `region` of each of the first `dimensions` indices.
  [[nodiscard]] std::vector<plan::Interval> indexBox(const Region &region, size_t dimensions) const;
  /// The slice of a position.
  [[nodiscard]] plan::Affine slice(const Grid &grid) const;
  /// How many slices before the reader's the position lies.
  [[nodiscard]] plan::Affine distance(const Grid &grid,
                                      std::span<const plan::Affine> position) const;
  /// For messages: "d[0][3]", and " when N = 0" or nothing.
  [[nodiscard]] std::string describe(const Grid &grid, std::span<const int64_t> point,
                                     std::span<const plan::Affine> position = {}) const;
  [[nodiscard]] std::string describeSizes(std::span<const int64_t> point) const;
};

} // namespace wavegate::grid
