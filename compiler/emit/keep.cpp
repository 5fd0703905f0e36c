#include "compiler/emit/keep.h"

#include "compiler/emit/extract.h"
#include "runtime/support/error.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

namespace wavegate::emit {
namespace {

using Box = std::vector<plan::Bounds>;

/// Each box is a class that every slice must consider, so more than this are merged.
constexpr size_t kMaxBoxes = 8;

/// The part of a store that a read can touch: one value of each index that the reader's position
/// does not affect, unless its bit in `widened` is set, and all values of the others.
Box boxOf(const plan::Access &read, const plan::Plan &plan, unsigned widened) {
  Box box = plan.stores[read.store].shape;
  for (size_t i = 0; i < box.size(); ++i) {
    const plan::Affine *index = read.position[i].affine();
    if ((widened >> i & 1) == 0 && index != nullptr && *index != plan::kNowhere &&
        index->variableCount() <= plan.sizes.size())
      box[i] = {*index, *index};
  }
  return box;
}

/// The dimensions to keep whole so that few boxes cover the reads, with the fewest labels.
unsigned chooseWidening(std::span<plan::Access *const> reads, const plan::Plan &plan) {
  const std::vector<int64_t> sizes = plan.maxSizes();
  std::pair<double, unsigned> best(INFINITY, 0);
  for (unsigned widened = 0; widened < 1U << reads[0]->position.size(); ++widened) {
    std::set<Box> boxes;
    for (const plan::Access *read : reads)
      boxes.insert(boxOf(*read, plan, widened));
    double positions = 0;
    for (const Box &box : boxes) {
      double volume = 1;
      for (const plan::Bounds &bounds : box)
        volume *= std::max<int64_t>(bounds.at(sizes).count(), 1);
      positions += volume;
    }
    if (boxes.size() <= kMaxBoxes)
      best = std::min(best, {positions, widened});
  }
  return best.second;
}

/// Its circuit is left open.
plan::SlotClass makeCopier(Draft &plan, const plan::Stage &stage, size_t store, const Box &box,
                           std::span<plan::Access *const> reads, size_t ordinal) {
  std::set<uint32_t> wanted;
  for (plan::Access *read : reads) {
    wanted.insert(read->bits.begin(), read->bits.end());
    read->store = plan.stores.size();
  }
  const std::vector<uint32_t> bits(wanted.begin(), wanted.end());

  const std::vector<plan::Formula> own = plan::ownPosition(plan.sizes.size(), box.size());
  plan::Store &source = plan.stores[store];
  plan::Piece piece;
  for (size_t i = 0; i < box.size(); ++i)
    if (box[i] != source.shape[i])
      piece.insert(piece.end(), {*own[i].affine() - box[i].low, box[i].high - *own[i].affine()});
  // Where the store is not written its labels are stale, and the copy must stay zero.
  std::vector<plan::Piece> region;
  int64_t lag = 0;
  for (const plan::SlotClass &slots : stage.classes) {
    if (std::ranges::count(slots.writes, store, &plan::Access::store) == 0)
      continue;
    lag = slots.lag + 1;
    for (const plan::Piece &written : slots.region)
      std::ranges::copy(piece, std::back_inserter(region.emplace_back(written)));
  }
  source.window = std::max(source.window, 2U);
  plan::Store kept{fmt::format("{}.kept{}", source.name, ordinal), source.bits, box};
  plan.stores.push_back(std::move(kept));
  return {.name = fmt::format("keep{}", ordinal),
          .region = std::move(region),
          .lag = lag,
          .reads = {{store, own, bits}},
          .writes = {{plan.stores.size() - 1, own, bits}}};
}

/// Adds one class for all the copiers that have the same slots.
void addCopiers(Draft &plan, plan::Stage &stage, std::vector<plan::SlotClass> copiers) {
  std::map<std::pair<std::vector<plan::Piece>, int64_t>, size_t> numbers;
  const size_t first = stage.classes.size();
  for (plan::SlotClass &copier : copiers) {
    const auto [entry, isNew] =
        numbers.try_emplace({copier.region, copier.lag}, stage.classes.size());
    if (isNew) {
      stage.classes.push_back(std::move(copier));
    } else {
      llvm::append_range(stage.classes[entry->second].reads, copier.reads);
      llvm::append_range(stage.classes[entry->second].writes, copier.writes);
    }
  }
  for (plan::SlotClass &slots : llvm::drop_begin(stage.classes, first)) {
    plan::Circuit copy;
    for (const plan::Access &read : slots.reads)
      for (size_t i = 0; i < read.bits.size(); ++i)
        copy.outputs.push_back(plan::Circuit::input(copy.inputCount++));
    slots.circuit = addCircuit(plan, std::move(copy), {});
  }
}

template <typename Visitor>
void forEachAccess(Draft &plan, Visitor visit) {
  for (plan::Stage &stage : plan.stages)
    for (plan::SlotClass &slots : stage.classes)
      for (auto *accesses : {&slots.reads, &slots.writes})
        for (plan::Access &access : *accesses)
          visit(stage, access);
}

} // namespace

void keepResults(Draft &plan) {
  std::map<size_t, plan::Stage *> writers;
  for (plan::Stage &stage : plan.stages)
    for (const plan::SlotClass &slots : stage.classes)
      for (const plan::Access &write : slots.writes)
        writers[write.store] = &stage;
  std::vector<size_t> firsts(plan.stages.size()); // Of each stage's wavefront.
  for (size_t i = 1; i < firsts.size(); ++i)
    firsts[i] = plan.stages[i].joins ? firsts[i - 1] : i;
  const auto firstOf = [&](const plan::Stage *stage) { return firsts[stage - plan.stages.data()]; };
  std::map<size_t, std::vector<plan::Access *>> laterReads;
  forEachAccess(plan, [&](plan::Stage &stage, plan::Access &access) {
    uint32_t &window = plan.stores[access.store].window;
    if (!writers.contains(access.store))
      window = 0;
    else if (window != 0 && firstOf(writers[access.store]) != firstOf(&stage))
      laterReads[access.store].push_back(&access);
  });
  std::map<plan::Stage *, std::vector<plan::SlotClass>> copiers;
  for (const auto &[store, reads] : laterReads) {
    const unsigned widened = chooseWidening(reads, plan);
    std::map<Box, std::vector<plan::Access *>> boxes;
    for (plan::Access *read : reads)
      boxes[boxOf(*read, plan, widened)].push_back(read);
    if (boxes.contains(plan.stores[store].shape)) {
      plan.stores[store].window = 0;
      continue;
    }
    std::vector<plan::SlotClass> &added = copiers[writers[store]];
    for (const auto &[box, readers] : boxes)
      added.push_back(makeCopier(plan, *writers[store], store, box, readers, added.size() + 1));
  }
  for (auto &[stage, added] : copiers)
    addCopiers(plan, *stage, std::move(added));
}

void removeUnusedCircuits(Draft &plan) {
  std::vector<plan::Circuit> old = std::exchange(plan.circuits, {});
  std::vector<std::vector<uint32_t>> oldLines = std::exchange(plan.gateLines, {});
  plan.circuitsByHash.clear();
  std::map<size_t, size_t> renumbered;
  for (plan::Stage &stage : plan.stages) {
    for (plan::SlotClass &slots : stage.classes) {
      const auto [entry, isNew] = renumbered.try_emplace(slots.circuit, plan.circuits.size());
      if (isNew) {
        plan.circuits.push_back(std::move(old[slots.circuit]));
        plan.gateLines.push_back(std::move(oldLines[slots.circuit]));
      }
      slots.circuit = entry->second;
    }
  }
}

void removeUnusedStores(Draft &plan) {
  std::vector<bool> used(interfaceStoreCount(plan), true);
  used.resize(plan.stores.size());
  forEachAccess(plan, [&](plan::Stage &, plan::Access &access) { used[access.store] = true; });
  std::vector<size_t> renumbered;
  std::vector<plan::Store> stores;
  for (size_t i = 0; i < used.size(); ++i) {
    renumbered.push_back(stores.size());
    if (used[i])
      stores.push_back(std::move(plan.stores[i]));
  }
  plan.stores = std::move(stores);
  forEachAccess(
      plan, [&](plan::Stage &, plan::Access &access) { access.store = renumbered[access.store]; });
}

} // namespace wavegate::emit
