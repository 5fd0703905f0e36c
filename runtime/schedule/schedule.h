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
class Portions;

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
  /// About the memory of a portion, in a job that can stream and has no tiles; 0 for no portions.
  uint64_t portionLabels = 1 << 22;
};

/// Preparations of version 1 also have labels for an input that no joint stage reads.
enum class Entering : uint8_t { ReadInputs, AllInputs };

/// Neighbouring bits among those of a party.
struct BitRange {
  uint64_t first;
  uint64_t count;
};

/// A plan at given sizes: the order of its slots, and the address of each bit that they keep. A
/// label is whatever a protocol holds for one bit. Both parties derive the same schedule.
class Schedule {
public:
  /// `plan` must have passed plan::verify() and outlive this; `sizes` follows Plan::sizes.
  /// A wavefront with one of the `untiledStages` gets no tiles. Walks every slice once, and fails
  /// if one would read a label too early or too late.
  Schedule(const plan::Plan &plan, std::vector<int64_t> sizes, Tiling tiling = {},
           const std::set<size_t> &untiledStages = {}, Entering entering = Entering::ReadInputs);
  /// One of the portions of `whole`. It has no own work.
  Schedule(std::shared_ptr<const Schedule> whole, size_t portion);
  Schedule(const Schedule &) = delete;
  Schedule &operator=(const Schedule &) = delete;
  ~Schedule();

  [[nodiscard]] const plan::Plan &plan() const;
  [[nodiscard]] std::span<const int64_t> sizes() const;
  /// For a RunWalker and an OperandBuilder.
  [[nodiscard]] const Layout &layout() const { return *layout_; }
  [[nodiscard]] uint64_t memoryLabels() const;
  /// So many labels must be zero at the start. The rest are as the portion before left them.
  [[nodiscard]] uint64_t zeroedLabels() const;

  /// In how many portions a run takes the job, or 1 if it takes it whole. portions.h explains them.
  [[nodiscard]] size_t portionCount() const;
  /// Whether a stage has slots in many of them.
  [[nodiscard]] bool streams(size_t stage) const;
  [[nodiscard]] bool isPortion() const { return whole_ != nullptr; }
  /// The memory of that run.
  [[nodiscard]] uint64_t runLabels() const;

  /// What one party's host holds for the whole job's inputs, outputs and own work.
  [[nodiscard]] double bytesOfValues() const;
  [[nodiscard]] const Totals &totals() const;
  [[nodiscard]] std::span<const Totals> stageTotals() const;
  /// Walks a stage again, and tells `visit` how many slots each class has in each slice.
  void forEachSlice(size_t stage,
                    const std::function<void(std::span<const uint64_t>)> &visit) const;
  /// The labels that a store takes in the memory of a run.
  [[nodiscard]] uint64_t storeLabels(size_t store) const;

  /// The address of each of a party's bits, in the order of SecretBits. It is kNoLabel for an
  /// input that no stage reads.
  [[nodiscard]] std::vector<uint32_t> inputAddresses(plan::Party party) const;
  [[nodiscard]] std::vector<uint32_t> outputAddresses(plan::Party party) const;
  static constexpr auto kNoLabel = static_cast<uint32_t>(kNoAddress);

  /// The stages that a party computes alone, or null if there are none. This one leaves them out.
  [[nodiscard]] const Schedule *ownWork(plan::Party party) const { return ownWork_[party].get(); }
  /// The addresses of what the stages read of a party's input, and then of what it derives.
  [[nodiscard]] std::vector<uint32_t> entryAddresses(plan::Party party) const;

  /// Where the entries lie in the input followed by what is derived, and the outputs among all.
  [[nodiscard]] std::vector<BitRange> entryRanges(plan::Party party) const;
  [[nodiscard]] std::vector<BitRange> outputRanges(plan::Party party) const;

  /// These two are of the whole job.
  [[nodiscard]] uint64_t inputBitCount(plan::Party party) const;
  [[nodiscard]] uint64_t derivedBitCount(plan::Party party) const;
  /// The lengths of the lists of addresses.
  [[nodiscard]] uint64_t entryBitCount(plan::Party party) const;
  [[nodiscard]] uint64_t outputBitCount(plan::Party party) const;

private:
  explicit Schedule(std::unique_ptr<Layout> layout);

  std::shared_ptr<const Schedule> whole_;
  std::unique_ptr<Layout> layout_;
  std::unique_ptr<Portions> portions_;
  plan::ByParty<std::unique_ptr<Schedule>> ownWork_;
};

/// Makes `memory`, which the job before may have used, that of `jobs` jobs of a schedule.
template <typename Vector>
[[nodiscard]] Vector readyMemory(Vector memory, const Schedule &schedule,
                                 typename Vector::value_type zero, uint32_t jobs = 1) {
  std::fill_n(memory.begin(), std::min<uint64_t>(memory.size(), schedule.zeroedLabels() * jobs),
              zero);
  memory.resize(schedule.memoryLabels() * jobs, zero);
  return memory;
}

} // namespace wavegate::schedule
