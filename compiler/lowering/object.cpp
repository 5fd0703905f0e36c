#include "compiler/lowering/object.h"

namespace wavegate::lowering {
namespace {

size_t leafCount(const Type &type) {
  size_t count = type.isScalar() ? 1 : 0;
  for (const Type *part : type.parts)
    count += leafCount(*part);
  return count;
}

void appendLeaves(const Type &root, const Type &part, int64_t cell, std::vector<Leaf> &leaves) {
  if (part.isScalar())
    leaves.emplace_back(root, cell);
  for (size_t i = 0; i < part.parts.size() && part.cells > 0; ++i) {
    appendLeaves(root, *part.parts[i], cell, leaves);
    cell += part.parts[i]->cells;
  }
}

} // namespace

std::vector<Leaf> leavesOf(const Type &type) {
  std::vector<Leaf> leaves;
  appendLeaves(type, type, 0, leaves);
  return leaves;
}

std::vector<plan::Bounds> Leaf::shape() const {
  std::vector<plan::Bounds> bounds;
  for (const Type *array : arrays)
    bounds.push_back({0, array->length - 1});
  return bounds;
}

std::vector<int64_t> Leaf::assignedCells(const Object &object) const {
  std::vector<int64_t> cells;
  for (const int64_t cell : llvm::make_first_range(object.cells))
    if (Leaf(*object.type, cell).number == number)
      cells.push_back(cell);
  llvm::sort(cells);
  return cells;
}

Leaf::Leaf(const Type &root, int64_t cell) : scalar(&root) {
  while (!scalar->isScalar()) {
    if (scalar->kind == Type::Kind::Array) {
      arrays.push_back(scalar);
      scalar = &scalar->element();
      position.push_back(cell / scalar->cells);
      cell %= scalar->cells;
      continue;
    }
    auto field = scalar->parts.begin();
    for (; cell >= (*field)->cells; ++field) {
      cell -= (*field)->cells;
      firstCell += (*field)->cells;
      number += leafCount(**field);
    }
    scalar = *field;
  }
}

int64_t Leaf::cellAt(llvm::ArrayRef<int64_t> indices) const {
  int64_t cell = firstCell;
  for (size_t i = 0; i < arrays.size(); ++i)
    cell += indices[i] * arrays[i]->element().cells;
  return cell;
}

llvm::SmallVector<int64_t, 4> Leaf::indicesOf(int64_t cell) const {
  llvm::SmallVector<int64_t, 4> indices(arrays.size());
  for (size_t i = arrays.size(); i-- > 0; cell /= arrays[i]->capacity)
    indices[i] = cell % arrays[i]->capacity;
  return indices;
}

int64_t Leaf::cellCount() const {
  int64_t count = 1;
  for (const Type *array : arrays)
    count *= array->capacity;
  return count;
}

} // namespace wavegate::lowering
