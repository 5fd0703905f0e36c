// A plan with its sizes filled in: where each label lives and which number each gate has.
#pragma once

#include "runtime/plan/plan.h"
#include "runtime/schedule/frame.h"
#include "runtime/schedule/program.h"
#include "runtime/schedule/schedule.h"

namespace wavegate::schedule {

struct ClassLayout {
  const plan::SlotClass *source = nullptr;
  Program program;
  std::vector<plan::Piece> pieces; ///< Over the frame's coordinates, and cut to the domain.
  /// Over the indices: the number of a slot's first AND gate. Each position of the domain has a
  /// range of its own in each class, whether or not it belongs to the class.
  plan::Affine firstGate;

  [[nodiscard]] size_t operandCount() const {
    return source->reads.size() + source->publics.size() + source->writes.size() + 1;
  }
};

struct StageLayout {
  const plan::Stage *source = nullptr;
  Frame frame;
  plan::Interval slices;
  std::vector<ClassLayout> classes;
};

/// Each bit of a store has a plane of its own, so that neighbouring lanes touch neighbouring
/// labels. With a window, a plane is a ring of slices.
struct StoreLayout {
  std::vector<plan::Interval> shape;
  uint32_t base = 0;
  uint32_t planeLabels = 0;
  uint32_t window = 0;
  plan::Affine offset; ///< Over the position: in the plane, or with a window in the slice.
  plan::Affine slice;  ///< Over the position: when it is written, if by a stage with indices.
  const plan::Stage *writer = nullptr;

  [[nodiscard]] bool contains(std::span<const int64_t> position) const;
  /// That of bit 0, or kNoAddress outside the shape.
  [[nodiscard]] int64_t address(std::span<const int64_t> position) const;
};

struct Schedule::Layout {
  Layout(const plan::Plan &source, std::vector<int64_t> values);

  const plan::Plan &plan;
  std::vector<int64_t> sizes;
  Code code;
  std::vector<StageLayout> stages;
  std::vector<StoreLayout> stores;
  BatchCapacity capacity{};
  Totals totals;
  std::vector<Totals> stageTotals;
};

using Layout = Schedule::Layout;

} // namespace wavegate::schedule
