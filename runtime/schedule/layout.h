// A plan with its sizes filled in: which slots each slice has, and where each label lives.
#pragma once

#include "runtime/schedule/outline.h"
#include "runtime/schedule/schedule.h"

namespace wavegate::schedule {

struct ClassLayout {
  const plan::SlotClass *source = nullptr;
  uint32_t andGates = 0;       ///< Of one slot.
  std::vector<Outline> pieces; ///< Cut to the domain and the band.
  /// How many later slices of the wavefront may read what it writes.
  int64_t reach = 0;
};

struct StageLayout {
  const plan::Stage *source = nullptr;
  size_t wavefront = 0;
  std::vector<plan::Interval> domain;
  Frame frame;
  plan::Interval slices;
  std::vector<ClassLayout> classes;
  /// Over the indices alone, from 0. Set only if it leaves fewer lanes than the frame's box.
  std::optional<plan::Band> band;
  int64_t bandStride = 1; ///< How far the band's form moves from one lane to the next.
  int64_t rowLanes = 0;   ///< The most slots in a row.

  /// The most slots in a slice.
  [[nodiscard]] int64_t sliceVolume() const;
};

/// Stages that take turns in each slice.
struct WavefrontLayout {
  std::span<StageLayout> stages;
  plan::Interval slices;
  /// The slices are cut into tasks of this many. Stages that run ahead do a task at once, and the
  /// tiles of a task may run at once too.
  int64_t taskSlices = 1;
  int64_t tileSlices = 0; ///< Divides taskSlices; 0 for no tiles.

  /// Whether a later tile may read what a class writes in this slice.
  [[nodiscard]] bool isOnBorder(const ClassLayout &slots, int64_t slice) const {
    return tileSlices != 0 && (slice - slices.low) % tileSlices >= tileSlices - slots.reach;
  }
};

/// Each bit of a store has a plane of its own, so that neighbouring lanes touch neighbouring
/// labels. A plane holds either the whole shape or a ring of slices.
struct StoreLayout {
  std::vector<plan::Interval> shape;
  uint32_t base = 0;
  uint32_t planeLabels = 0;
  uint32_t ringSlices = 0;
  plan::Affine offset; ///< Over the position: in the plane, or in the ring's slice.
  plan::Affine slice;  ///< Over the position: when it is written, if by a stage with indices.
  const StageLayout *writer = nullptr;
  /// The writer's, if the ring holds nothing else. The offset is then that of the row.
  const plan::Band *band = nullptr;
  bool enters = false;     ///< A party gives its bits before the first slot.
  bool leaves = false;     ///< Its bits are taken after the last slot.
  bool needsZeros = false; ///< Labels that no slot writes may be read, so they cannot be used ones.

  [[nodiscard]] bool contains(std::span<const int64_t> position) const;
  /// The address of bit 0, or kNoAddress outside the shape.
  [[nodiscard]] int64_t address(std::span<const int64_t> position) const;
};

class Portions;

/// Of the stages that `party` computes alone, or with no party of the joint ones.
struct Layout {
  Layout(const plan::Plan &source, std::vector<int64_t> values, std::optional<plan::Party> party,
         Tiling given = {}, const std::set<size_t> &untiledStages = {},
         Entering entering = Entering::ReadInputs);
  /// One portion of `whole`, which outlives it.
  Layout(const Layout &whole, const Portions &portions, size_t number);

  /// Other stages have no slots in this layout.
  [[nodiscard]] bool runs(const plan::Stage &stage) const { return stage.computedBy == computedBy; }

  const plan::Plan &plan;
  std::vector<int64_t> sizes;
  std::optional<plan::Party> computedBy;
  Tiling tiling;
  uint64_t memoryLabels = 0;
  uint64_t zeroedLabels = 0; ///< These start as zero, and the rest as the portion before left them.
  std::vector<StageLayout> stages;
  std::vector<WavefrontLayout> wavefronts;
  std::vector<StoreLayout> stores;
  Totals totals;
  std::vector<Totals> stageTotals;
};

[[nodiscard]] std::vector<plan::Interval> boxAt(const std::vector<plan::Bounds> &box,
                                                std::span<const int64_t> sizes);
[[nodiscard]] int64_t volume(std::span<const plan::Interval> box);
/// Numbers the points of `box` from 0, the last variable running fastest.
[[nodiscard]] plan::Affine rowMajor(std::span<const plan::Interval> box);

/// Gives each store its planes, and each class its reach. The wavefronts must be laid out.
void layOutStores(Layout &layout, Entering entering);
/// Walks every slice once, to fill in the totals and to check that no slots can race.
void survey(Layout &layout);

/// Bounds the time that walking a plan can take before any gate has run.
constexpr int64_t kMaxStageRows = int64_t{1} << 28;
[[noreturn]] void refuseRows(const plan::Stage &stage);

} // namespace wavegate::schedule
