// A plan with its sizes filled in: where each label lives and which number each gate has.
#pragma once

#include "runtime/schedule/assembly.h"
#include "runtime/schedule/outline.h"

namespace wavegate::schedule {

struct ClassLayout {
  const plan::SlotClass *source = nullptr;
  Program program;
  std::vector<Outline> pieces; ///< Cut to the domain and the band.
  /// Over the indices: the number of a slot's first AND gate. Each position of the domain has a
  /// range of its own in each class, whether or not it belongs to the class.
  plan::Affine firstGate;
  /// How many later slices of the wavefront may read what it writes.
  int64_t reach = 0;
};

struct StageLayout {
  const plan::Stage *source = nullptr;
  size_t wavefront = 0;
  Frame frame;
  plan::Interval slices;
  std::vector<ClassLayout> classes;
  /// Over the indices alone, from 0. Set only if it leaves fewer lanes than the frame's box.
  std::optional<plan::Band> band;
  int64_t bandStep = 1; ///< How far the band's form moves from one lane to the next.
  int64_t rowLanes = 0; ///< The most slots in a row.

  /// The most slots in a slice.
  [[nodiscard]] int64_t sliceVolume() const;
};

/// Stages that take turns in each slice.
struct WavefrontLayout {
  std::span<StageLayout> stages;
  plan::Interval slices;
  /// The slices are cut into tasks of this many. Stages that run ahead do a task at once, and so
  /// does Alice with the tiles of a task.
  int64_t taskSlices = 1;
  int64_t tileSlices = 0; ///< Divides taskSlices; 0 if Alice follows the wavefront.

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

  [[nodiscard]] bool contains(std::span<const int64_t> position) const;
  /// That of bit 0, or kNoAddress outside the shape.
  [[nodiscard]] int64_t address(std::span<const int64_t> position) const;
};

struct Schedule::Layout {
  Layout(std::shared_ptr<const Assembly> code, std::vector<int64_t> values);

  /// Other stages have no slots in this layout.
  [[nodiscard]] bool runs(const plan::Stage &stage) const { return assembly->runs(stage); }

  std::shared_ptr<const Assembly> assembly;
  const plan::Plan &plan;
  std::vector<int64_t> sizes;
  uint64_t memoryLabels = 0;
  int64_t gateNumbers = 0;
  std::vector<StageLayout> stages;
  std::vector<WavefrontLayout> wavefronts;
  std::vector<StoreLayout> stores;
  Totals totals;
  std::vector<Totals> stageTotals;
};

using Layout = Schedule::Layout;

[[nodiscard]] std::vector<plan::Interval> boxAt(const std::vector<plan::Bounds> &box,
                                                std::span<const int64_t> sizes);
[[nodiscard]] int64_t volume(std::span<const plan::Interval> box);
/// Numbers the points of `box` from 0, the last variable running fastest.
[[nodiscard]] plan::Affine rowMajor(std::span<const plan::Interval> box);

/// Gives each store its labels, and each class its reach. The wavefronts must be laid out.
void layOutStores(Layout &layout);
/// Walks every slice once, to fill in the totals and to check that no slots can race.
void survey(Layout &layout);

/// Where a layout's label memory and gate numbers start among those of others.
struct Placement {
  const Layout *layout = nullptr;
  uint32_t firstLabel = 0;
  uint64_t firstGate = 0;
};

/// The batches of layouts of one assembly, as Schedule::batches() and Round describe them.
[[nodiscard]] std::unique_ptr<BatchStream> makeBatchStream(const std::vector<Placement> &placements,
                                                           uint64_t maxRows, plan::Party party);

/// Bounds the time that walking a plan can take before any gate has run.
constexpr int64_t kMaxStageRows = int64_t{1} << 28;
[[noreturn]] void refuseRows(const plan::Stage &stage);

} // namespace wavegate::schedule
