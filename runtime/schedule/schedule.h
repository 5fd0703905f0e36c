#pragma once

#include "runtime/plan/type.h"
#include "runtime/schedule/operand.h"

#include <functional>
#include <memory>
#include <set>
#include <span>
#include <vector>

namespace wavegate::plan {
struct Plan;
}

namespace wavegate::schedule {

struct Layout;

/// The work of one stage, or of all.
struct Totals {
  uint64_t slots = 0;
  uint64_t slices = 0;
  uint64_t steps = 0; ///< In which a stage has slots. It is 0 in the totals of all.
  uint64_t andGates = 0;
  uint64_t widestSlice = 0; ///< In slots.
  /// These three have a number for each class of a stage, and are empty in the totals of all.
  std::vector<uint64_t> classSlots;
  std::vector<uint64_t> classBorderSlots; ///< The slots whose results a later tile may read.
  std::vector<uint64_t> classWidestRuns;  ///< In lanes.
};

/// Cuts wavefronts into tiles. Memory then keeps enough slices for many tiles to run at once, in a
/// protocol that can fill their borders beforehand.
struct Tiling {
  uint32_t slices = 0;    ///< Of one tile; 0 for no tiles.
  uint32_t taskScale = 1; ///< Makes tasks longer, for a protocol in which each waits for the link.
};

/// A plan at given sizes: the order of its slots, and the address of each bit that they keep. A
/// label is whatever a protocol holds for one bit. Both parties derive the same schedule.
class Schedule {
public:
  /// `plan` must have passed plan::verify() and outlive this; `sizes` follows Plan::sizes.
  /// A wavefront with one of the `untiledStages` gets no tiles. Walks every slice once, and fails
  /// if one would read a label too early or too late.
  Schedule(const plan::Plan &plan, std::vector<int64_t> sizes, Tiling tiling = {},
           const std::set<size_t> &untiledStages = {});
  Schedule(const Schedule &) = delete;
  Schedule &operator=(const Schedule &) = delete;
  ~Schedule();

  [[nodiscard]] const plan::Plan &plan() const;
  [[nodiscard]] std::span<const int64_t> sizes() const;
  /// For a RunWalker and an OperandBuilder.
  [[nodiscard]] const Layout &layout() const { return *layout_; }
  [[nodiscard]] uint64_t memoryLabels() const;
  /// What one party's host holds for the inputs, the outputs, and the work that a party does alone.
  [[nodiscard]] double bytesBesideLabels() const;
  [[nodiscard]] const Totals &totals() const;
  [[nodiscard]] std::span<const Totals> stageTotals() const;
  /// Walks a stage again, and tells `visit` how many slots each class has in each slice.
  void forEachSlice(size_t stage,
                    const std::function<void(std::span<const uint64_t>)> &visit) const;
  /// The labels that a store takes in label memory.
  [[nodiscard]] uint64_t storeLabels(size_t store) const;

  /// The address of each of a party's bits, in the order of SecretBits.
  [[nodiscard]] std::vector<uint32_t> inputAddresses(plan::Party party) const;
  [[nodiscard]] std::vector<uint32_t> outputAddresses(plan::Party party) const;

  /// The stages that a party computes alone, or null if there are none. This one leaves them out.
  [[nodiscard]] const Schedule *ownWork(plan::Party party) const { return ownWork_[party].get(); }
  /// Where the results of those stages lie, which enter the run after the party's input. In
  /// ownWork(), kNoLabel stands for a position that has no slot and is zero.
  [[nodiscard]] std::vector<uint32_t> derivedAddresses(plan::Party party) const;
  static constexpr auto kNoLabel = static_cast<uint32_t>(kNoAddress);
  /// The addresses of a party's input, and then those of what it derives.
  [[nodiscard]] std::vector<uint32_t> entryAddresses(plan::Party party) const;

  /// The lengths of the lists of addresses.
  [[nodiscard]] uint64_t derivedBitCount(plan::Party party) const;
  [[nodiscard]] uint64_t entryBitCount(plan::Party party) const;
  [[nodiscard]] uint64_t outputBitCount(plan::Party party) const;

private:
  explicit Schedule(std::unique_ptr<Layout> layout);

  std::unique_ptr<Layout> layout_;
  plan::ByParty<std::unique_ptr<Schedule>> ownWork_;
};

} // namespace wavegate::schedule
