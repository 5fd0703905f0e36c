#pragma once

#include "runtime/schedule/lanes.h"

#include <algorithm>

namespace wavegate::schedule {

/// The operands of a class: its reads, its public inputs, its writes, and last a public zero.
[[nodiscard]] inline size_t operandCount(const plan::SlotClass &slots) {
  return slots.reads.size() + slots.publics.size() + slots.writes.size() + 1;
}

/// Works out the operands of runs.
class OperandBuilder {
public:
  /// The layout's label memory starts at `firstLabel`.
  explicit OperandBuilder(const Layout &layout, uint32_t firstLabel = 0)
      : layout_(layout), firstLabel_(firstLabel), lanes_(layout) {}

  /// How many operands need a list of values. No part of the run needs more.
  size_t countListed(const Run &run) {
    const plan::SlotClass &slots = *run.slots->source;
    const auto uneven = [&](const auto &source) { return !isEven(source, run); };
    return std::ranges::count_if(slots.reads, uneven) +
           std::ranges::count_if(slots.publics, uneven) +
           std::ranges::count_if(slots.writes, uneven);
  }

  void append(const Run &run, OperandLists &lists) {
    const plan::SlotClass &slots = *run.slots->source;
    for (const plan::Access &read : slots.reads)
      append(read, run, layout_.stores[read.store].planeLabels, lists);
    for (const plan::PublicInput &input : slots.publics)
      append(input, run, 0, lists);
    for (const plan::Access &write : slots.writes)
      append(write, run, layout_.stores[write.store].planeLabels, lists);
    lists.operands.push_back({});
  }

private:
  int64_t at(const plan::Access &access, const Run &run, int64_t lane) {
    const int64_t address =
        layout_.stores[access.store].address(lanes_.position(access, run, lane));
    return address == kNoAddress ? kNoAddress : firstLabel_ + address;
  }
  int64_t at(const plan::PublicInput &input, const Run &run, int64_t lane) {
    return lanes_.value(input.value, run, lane);
  }

  /// The lanes that have an address, if those addresses are evenly spaced.
  std::optional<plan::Interval> evenLanes(const plan::Access &access, const Run &run) {
    const StoreLayout &store = layout_.stores[access.store];
    const auto slice = [&](int64_t lane) {
      return store.slice.evaluate(lanes_.position(access, run, lane));
    };
    const std::optional<plan::Interval> inside = lanes_.lanesInside(access, run);
    if (!inside || inside->low >= inside->high || store.ringSlices == 0)
      return inside;
    if (slice(inside->low) != slice(inside->low + 1))
      return std::nullopt;
    if (store.band == nullptr)
      return inside;
    // A band's labels are packed, so a read that also moves between its rows may land unevenly.
    const auto form = [&](int64_t lane) {
      return store.band->form.evaluate(lanes_.position(access, run, lane));
    };
    const bool isEven = (form(inside->low + 1) - form(inside->low)) % store.writer->bandStride == 0;
    return isEven ? inside : std::nullopt;
  }

  bool isEven(const plan::Access &access, const Run &run) {
    if (run.lanes == 1)
      return true;
    const std::optional<plan::Interval> lanes = evenLanes(access, run);
    return lanes && (lanes->empty() || lanes->count() == run.lanes);
  }
  bool isEven(const plan::PublicInput &input, const Run &run) {
    return run.lanes == 1 || lanes_.isEven(input.value, run);
  }

  template <typename Source>
  void append(const Source &source, const Run &run, uint32_t bitStride, OperandLists &lists) {
    if (isEven(source, run)) {
      const int64_t first = at(source, run, 0);
      lists.operands.push_back(
          {first, run.lanes > 1 ? at(source, run, 1) - first : 0, bitStride, 0});
      return;
    }
    lists.operands.push_back({static_cast<int64_t>(lists.listed.size()), 0, bitStride, 1});
    lists.listed.resize(lists.listed.size() + run.lanes);
    fill(source, run, std::span(lists.listed).last(run.lanes));
  }

  void fill(const plan::PublicInput &input, const Run &run, std::span<int64_t> list) {
    lanes_.listValues(input.value, run, list);
  }
  void fill(const plan::Access &access, const Run &run, std::span<int64_t> list) {
    const std::optional<plan::Interval> inside = evenLanes(access, run);
    if (!inside)
      return lanes_.listAddresses(access, run, firstLabel_, list);
    const int64_t first = at(access, run, inside->low);
    const int64_t stride =
        inside->low < inside->high ? at(access, run, inside->low + 1) - first : 0;
    for (int64_t lane = 0; lane < run.lanes; ++lane)
      list[lane] = inside->contains(lane) ? first + stride * (lane - inside->low) : kNoAddress;
  }

  const Layout &layout_;
  int64_t firstLabel_;
  LaneEvaluator lanes_;
};

} // namespace wavegate::schedule
