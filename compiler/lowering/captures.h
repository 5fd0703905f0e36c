#pragma once

#include "compiler/lowering/body.h"
#include "compiler/lowering/object.h"

namespace wavegate::lowering {

/// A box of a leaf's cells, as values of the entry function.
struct CapturedArray {
  const Type *scalar;
  std::vector<int64_t> extents;
  std::vector<Value *> cells; ///< The last index runs fastest.
  Parties parties = 0;
};

/// Gives the slots of one grid the variables of the code around it.
class Captures {
public:
  /// For a grid that the entry function runs.
  Captures(Body &outside, size_t grid) : outside_(outside), grid_(grid) {}
  /// For a loop in a slot of the grid that `enclosing` serves.
  Captures(Body &slot, Captures &enclosing)
      : outside_(slot), grid_(enclosing.grid_), enclosing_(&enclosing) {}
  Captures(const Captures &) = delete;
  Captures &operator=(const Captures &) = delete;
  virtual ~Captures() = default;

  /// The captures that take values from this function.
  [[nodiscard]] Captures &from(const llvm::Function *home) {
    return home == outside_.function ? *this : enclosing_->from(home);
  }

  Value *scalar(Value *value, Body &slot);
  /// Zero outside the box.
  virtual Value *element(const std::shared_ptr<const CapturedArray> &array,
                         llvm::ArrayRef<Value *> position, Body &slot);
  [[nodiscard]] Body &outside() const { return outside_; }

  /// So that all classes of the grid share one store: by the object or table, and the leaf.
  std::map<std::pair<const void *, size_t>, std::shared_ptr<const CapturedArray>> arrays;

private:
  virtual Value *secret(Value *value, Body &slot);
  size_t addStore(uint32_t bits, bool isSigned, std::vector<plan::Bounds> shape);

  Body &outside_;
  size_t grid_;
  Captures *enclosing_ = nullptr;
  unsigned stores_ = 0;
  llvm::DenseMap<Value *, size_t> scalars_;
  std::map<std::shared_ptr<const CapturedArray>, size_t> arrayStores_;
};

/// The indices of entry `number` of a box.
[[nodiscard]] llvm::SmallVector<int64_t, 4> indicesIn(std::span<const int64_t> extents,
                                                      int64_t number);

} // namespace wavegate::lowering
