#pragma once

#include "runtime/plan/type.h"
#include "runtime/schedule/batch.h"

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace wavegate::plan {
struct Plan;
}

namespace wavegate::schedule {

/// The cost of one stage, or of a whole run.
struct Totals {
  uint64_t slots = 0;
  uint64_t slices = 0;
  uint64_t andGates = 0;
  uint64_t halfGates = 0;   ///< Those of the AND gates that take 16 bytes, and not 32.
  uint64_t corrections = 0; ///< Of 16 bytes each, counted in the table bytes.
  uint64_t tableBytes = 0;
  uint64_t widestSlice = 0;          ///< In slots.
  uint64_t sliceTableBytes = 0;      ///< Of the costliest slice.
  std::vector<uint64_t> classSlots;  ///< For each class of a stage; empty for a run.
  std::vector<uint32_t> bundleLanes; ///< Likewise: the lanes of its widest bundle.
};

/// The order in which Alice garbles. Bob always follows the wavefront.
struct Tiling {
  /// 0 has her follow it too. Otherwise it is cut into tiles of this many slices, whose borders
  /// get their labels beforehand, so that she garbles many tiles at once.
  uint32_t slices = 0;
};

/// Upper bounds on the lengths of a batch's lists. Steps are no more than jobs.
struct BatchCapacity {
  size_t jobs;
  size_t operands;
  size_t listed;
};

/// What an engine must have room for.
struct Workload {
  const Code &code;
  BatchCapacity capacity{};
  uint64_t memoryLabels = 0; ///< Label memory, all zero at the start.
  Totals totals;
};

/// The batches of one run, in order.
class BatchStream {
public:
  virtual ~BatchStream() = default;
  /// Refills `batch`, or returns false if the run is over.
  virtual bool next(Batch &batch) = 0;
};

/// A plan at given sizes: its label memory, its code and the order of its work. Both parties
/// derive the same one.
class Schedule {
public:
  /// `plan` must have passed plan::verify() and outlive this; `sizes` follows Plan::sizes.
  /// Walks every slice once, and fails if one would read a label too early or too late.
  Schedule(const plan::Plan &plan, std::vector<int64_t> sizes, Tiling tiling = {},
           Garbling garbling = Garbling::WithInputs);
  /// The plan of `sibling` at other sizes, with the same code(). It may outlive `sibling`.
  Schedule(const Schedule &sibling, std::vector<int64_t> sizes);
  Schedule(const Schedule &) = delete;
  Schedule &operator=(const Schedule &) = delete;
  ~Schedule();

  [[nodiscard]] const Code &code() const;
  [[nodiscard]] BatchCapacity capacity() const;
  [[nodiscard]] uint64_t memoryLabels() const;
  /// Every gate's number is below this.
  [[nodiscard]] uint64_t gateNumbers() const;
  operator Workload() const { return {code(), capacity(), memoryLabels(), totals()}; }
  [[nodiscard]] const Totals &totals() const;
  [[nodiscard]] std::span<const Totals> stageTotals() const;
  [[nodiscard]] std::span<const int64_t> sizes() const;
  [[nodiscard]] Tiling tiling() const;
  [[nodiscard]] Garbling garbling() const;
  /// Walks a stage again, and tells `visit` how many slots each class has in each slice.
  void forEachSlice(size_t stage,
                    const std::function<void(std::span<const uint64_t>)> &visit) const;
  /// The labels that a store takes in label memory.
  [[nodiscard]] uint64_t storeLabels(size_t store) const;

  /// The address of each of a party's bits, in the order of SecretBits.
  [[nodiscard]] std::vector<uint32_t> inputAddresses(plan::Party party) const;
  [[nodiscard]] std::vector<uint32_t> outputAddresses(plan::Party party) const;

  /// The stages that a party computes alone, or null if there are none. This one leaves them out.
  [[nodiscard]] const Schedule *ownWork(plan::Party party) const {
    return ownWork_[party == plan::Party::Bob].get();
  }
  /// Where the results of those stages lie, which enter the run after the party's input. In
  /// ownWork(), kNoLabel stands for a position that has no slot and is zero.
  [[nodiscard]] std::vector<uint32_t> derivedAddresses(plan::Party party) const;
  static constexpr auto kNoLabel = static_cast<uint32_t>(kNoAddress);
  /// The addresses of a party's input, and then those of what it derives.
  [[nodiscard]] std::vector<uint32_t> entryAddresses(plan::Party party) const;

  /// Batches of at most `maxRows` table rows, which is at least kMaxBundleRows or the rows of the
  /// whole run. The stream must not outlive this. Both parties' have the same rows.
  [[nodiscard]] std::unique_ptr<BatchStream> batches(uint64_t maxRows,
                                                     plan::Party party = plan::Party::Bob) const;

  struct Layout;

private:
  friend class Round;
  explicit Schedule(std::unique_ptr<Layout> layout);

  std::unique_ptr<Layout> layout_;
  std::array<std::unique_ptr<Schedule>, 2> ownWork_;
};

} // namespace wavegate::schedule
