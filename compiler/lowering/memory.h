#pragma once

#include "compiler/lowering/body.h"
#include "compiler/lowering/object.h"
#include "compiler/lowering/shifted_arrays.h"

#include <llvm/ADT/MapVector.h>

#include <map>

namespace wavegate::lowering {

/// Gives the slots of one grid the variables of the code around it.
class Captures {
public:
  /// For a grid that the entry function runs.
  Captures(Body &outside, size_t grid) : outside_(outside), grid_(grid) {}
  /// For a loop in a slot of the grid that `enclosing` serves.
  Captures(Body &slot, Captures &enclosing)
      : outside_(slot), grid_(enclosing.grid_), enclosing_(&enclosing) {}

  /// The captures that take values from this function.
  [[nodiscard]] Captures &from(const llvm::Function *home) {
    return home == outside_.function ? *this : enclosing_->from(home);
  }

  Value *scalar(Value *value, Body &slot);
  /// A store with all the cells of a leaf. Only the entry function can fill one.
  size_t array(const Object &object, const Leaf &leaf, llvm::ArrayRef<Value *> cells);
  [[nodiscard]] std::optional<size_t> knownArray(const Object &object, const Leaf &leaf) const;
  [[nodiscard]] Body &outside() const { return outside_; }

private:
  size_t addStore(uint32_t bits, bool isSigned, std::vector<plan::Bounds> shape);

  Body &outside_;
  size_t grid_;
  Captures *enclosing_ = nullptr;
  unsigned stores_ = 0;
  llvm::DenseMap<Value *, size_t> scalars_;
  std::map<std::pair<const Object *, size_t>, size_t> arrays_;
};

/// Reads and writes the variables of one function under construction.
class Memory {
public:
  /// `captures` is null for the entry function, and `input` for a program with no input.
  Memory(Body &body, const Type *input, Captures *captures)
      : body_(body), integers_(body.integers), input_(input), captures_(captures), shifts_(body) {}

  [[nodiscard]] Place create(const Type *type, Backing backing = {}) const;
  /// A variable, which may belong to the code around a grid.
  [[nodiscard]] Place view(const Place &variable) const;
  [[nodiscard]] static Place field(Place place, size_t number);
  [[nodiscard]] Place element(Place place, Value *index);

  Value *load(const Place &place, int64_t cell = 0);
  /// `value` must lie within the cell's type.
  void store(const Place &place, int64_t cell, Value *value);
  /// The two have one layout, and may overlap.
  void copy(const Place &target, const Place &source);

  /// Runs both, and leaves each variable with the value that the condition chooses.
  void branch(Value *condition, llvm::function_ref<void()> ifTrue,
              llvm::function_ref<void()> ifFalse);

private:
  struct Change {
    std::shared_ptr<Object> object;
    Value *before; // Null if the cell was unassigned.
    Value *after = nullptr;
  };
  using Journal = llvm::MapVector<std::pair<const Object *, int64_t>, Change>;
  using Subscripts = llvm::ArrayRef<Subscript>;

  Value *cellOf(const Object &object, int64_t cell);
  Value *backingCell(const Backing &backing, int64_t cell);
  llvm::SmallVector<Value *, 4> positionOf(const Leaf &leaf);
  void setCell(const std::shared_ptr<Object> &object, int64_t cell, Value *value);
  Journal record(llvm::function_ref<void()> code);

  Value *loadDirectly(const Object &object, int64_t cell, Subscripts subscripts,
                      unsigned arraysAbove);
  Value *loadFromOutside(const Object &object, const Leaf &leaf, llvm::ArrayRef<Value *> position);
  Value *lookUp(const Leaf &leaf, llvm::ArrayRef<Value *> position, size_t table);
  Value *loadByChoice(const Object &object, int64_t cell, Subscripts subscripts,
                      Subscripts publics);
  Value *isInRange(Subscripts subscripts);
  void storeByChoice(const Place &place, int64_t cell, Subscripts subscripts, Value *enabled,
                     Value *value);

  Body &body_;
  Integers &integers_;
  const Type *input_;
  Captures *captures_;
  ShiftedArrays shifts_;
  std::vector<Journal> journals_;
  llvm::DenseMap<int64_t, Value *> inputCells_;
  /// By the object or constant table, and the leaf.
  std::map<std::pair<const void *, size_t>, size_t> tables_;
};

} // namespace wavegate::lowering
