#pragma once

#include "compiler/lowering/captures.h"
#include "compiler/lowering/shifted_arrays.h"

#include <llvm/ADT/MapVector.h>

namespace wavegate::lowering {

/// What a store does to a cell: it replaces it, or combines it with a term.
struct Update {
  Value *value;
  std::optional<frontend::Op> op; ///< One for which a term of zero changes nothing.
  frontend::SourceRange where;
};

/// Reads and writes the variables of one function under construction.
class Memory {
public:
  /// `captures` is null for the entry function.
  Memory(Lowerer &owner, Body &body, Captures *captures)
      : owner_(owner), body_(body), integers_(body.integers), captures_(captures), shifts_(body) {}

  [[nodiscard]] Place create(const Type *type, Backing backing = {}) const;
  /// A new variable, or a temporary value if that is null. It starts at zero.
  [[nodiscard]] Place declare(const Type *type, const frontend::Variable *variable = nullptr) const;
  /// A variable, which may belong to the code around a grid.
  [[nodiscard]] Place view(const Place &variable) const;
  [[nodiscard]] static Place field(Place place, size_t number);
  [[nodiscard]] Place element(Place place, Value *index) const;
  [[nodiscard]] Place element(std::shared_ptr<Object> object, const Leaf &leaf,
                              llvm::ArrayRef<Value *> position) const;

  Value *load(const Place &place, int64_t cell = 0);
  /// `value` must lie within the cell's type.
  void store(const Place &place, int64_t cell, Value *value) { update(place, cell, {value}); }
  void update(const Place &place, int64_t cell, const Update &update);
  /// The two have one layout, and may overlap.
  void copy(const Place &target, const Place &source);
  /// Gives a whole leaf new contents.
  void replace(const std::shared_ptr<Object> &object, const Leaf &leaf,
               std::shared_ptr<Elements> elements);

  /// Runs both, and leaves each variable with the value that the condition chooses.
  void branch(Value *condition, llvm::function_ref<void()> ifTrue,
              llvm::function_ref<void()> ifFalse);

private:
  template <typename Contents>
  struct Change {
    std::shared_ptr<Object> object;
    Contents before; // Null if there were none.
    Contents after;
  };
  struct Journal {
    llvm::MapVector<std::pair<const Object *, int64_t>, Change<Value *>> cells;
    llvm::MapVector<std::pair<const Object *, int64_t>, Change<std::shared_ptr<Elements>>>
        leaves; // By the first cell.
  };
  using Subscripts = llvm::ArrayRef<Subscript>;
  using Position = llvm::SmallVector<Value *, 4>;
  using Box = std::vector<plan::Interval>;

  // memory.cpp
  Value *cellOf(const Object &object, int64_t cell);
  Value *backingCell(const Backing &backing, int64_t cell);
  Position positionOf(const Leaf &leaf, Subscripts subscripts = {}, unsigned arraysAbove = 0);
  void setCell(const std::shared_ptr<Object> &object, int64_t cell, Value *value);
  bool copyWhole(const Place &target, const Place &source);
  Journal record(llvm::function_ref<void()> code);
  void mergeLeaf(Value *condition, const std::shared_ptr<Object> &object, const Leaf &leaf,
                 std::array<const Journal *, 2> sides);

  // public_subscripts.cpp
  Value *loadDirectly(const Object &object, int64_t cell, Subscripts subscripts,
                      unsigned arraysAbove);
  Value *loadUnassigned(const Object &object, int64_t cell, Subscripts subscripts,
                        unsigned arraysAbove);
  const std::vector<Box> &patchesOf(const Object &object, const Leaf &leaf);
  Value *loadPatch(const Object &object, const Leaf &leaf, const Box &box, Position position);
  Value *loadCaptured(const std::shared_ptr<const CapturedArray> &array,
                      llvm::ArrayRef<Value *> position);

  // secret_subscripts.cpp
  Value *loadByChoice(const Object &object, int64_t cell, Subscripts subscripts,
                      Subscripts publics);
  Value *isInRange(Subscripts subscripts);
  void storeByChoice(const Place &place, int64_t cell, Subscripts subscripts, Subscripts publics,
                     Value *enabled, const Update &update);
  void update(const Place &place, int64_t cell, Value *enabled, const Update &update);
  [[nodiscard]] std::optional<size_t> longSubscript(const Place &place, int64_t cell, bool writes);
  Value *loadInBlocks(const Place &place, int64_t cell, size_t subscript);
  void storeInBlocks(const Place &place, int64_t cell, size_t subscript, Value *enabled,
                     const Update &update);

  Lowerer &owner_;
  Body &body_;
  Integers &integers_;
  Captures *captures_;
  ShiftedArrays shifts_;
  std::vector<Journal> journals_;
  llvm::DenseMap<int64_t, Value *> inputCells_;
  std::map<std::pair<const Object *, size_t>, std::vector<Box>> patches_;
  /// Nothing for an array whose cells are not all numbers of 64 bits.
  std::map<std::shared_ptr<const CapturedArray>, std::optional<size_t>> tables_;
  decltype(Captures::arrays) entryArrays_;
};

/// Whether a loop that is being rolled may yet change what the object holds.
[[nodiscard]] bool mayChange(const Object &object);
/// The elements of the leaf that has this cell, if a loop that is being rolled assigns them.
[[nodiscard]] NestArray *assignedElements(const Object &object, int64_t cell);

} // namespace wavegate::lowering
