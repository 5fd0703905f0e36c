#include "runtime/schedule/lanes.h"

#include "runtime/schedule/operand.h"

#include <tuple>

namespace wavegate::schedule {
namespace {

/// A formula may give any number, but lanesInside() can work only with those below this.
constexpr int64_t kMaxEvenIndex = int64_t{1} << 32;

} // namespace

LaneEvaluator::LaneEvaluator(const Layout &layout)
    : layout_(layout), variables_(layout.sizes), formulas_(layout.plan.tables) {
  variables_.resize(layout.sizes.size() + plan::kMaxStageDimensions);
  strides_.resize(variables_.size());
}

std::span<const int64_t> LaneEvaluator::indices(const Run &run, int64_t lane) {
  const Frame &frame = run.stage->frame;
  const std::span values =
      std::span(variables_).subspan(layout_.sizes.size(), frame.indices.size());
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = run.first[i] + frame.laneStride(i) * lane;
  return values;
}

int64_t LaneEvaluator::evaluate(const plan::Formula &formula) const {
  const plan::Affine *affine = formula.affine();
  return affine != nullptr ? affine->evaluate(variables_)
                           : formula.evaluate(variables_, layout_.plan.tables);
}

int64_t LaneEvaluator::value(const plan::Formula &formula, const Run &run, int64_t lane) {
  std::ignore = indices(run, lane);
  return evaluate(formula);
}

int64_t LaneEvaluator::value(const plan::Affine &affine, const Run &run, int64_t lane) {
  std::ignore = indices(run, lane);
  return affine.evaluate(variables_);
}

LaneRange LaneEvaluator::rangeOf(const Run &run) {
  const size_t count = indices(run, 0).size();
  for (size_t i = 0; i < count; ++i)
    strides_[layout_.sizes.size() + i] = run.stage->frame.laneStride(i);
  return {variables_, strides_, run.lanes};
}

bool LaneEvaluator::isEven(const plan::Formula &formula, const Run &run) {
  int64_t span = 0;
  return (formula.affine() != nullptr || formulas_.progression(formula, rangeOf(run))) &&
         !__builtin_sub_overflow(value(formula, run, run.lanes - 1), value(formula, run, 0), &span);
}

std::span<const int64_t> LaneEvaluator::position(const plan::Access &access, const Run &run,
                                                 int64_t lane) {
  std::ignore = indices(run, lane);
  position_.resize(access.position.size());
  for (size_t k = 0; k < position_.size(); ++k)
    position_[k] = evaluate(access.position[k]);
  return position_;
}

std::optional<plan::Interval> LaneEvaluator::lanesInside(const plan::Access &access,
                                                         const Run &run) {
  const StoreLayout &store = layout_.stores[access.store];
  bool isUneven = false;
  for (size_t k = 0; k < access.position.size(); ++k) {
    if (access.position[k].affine() != nullptr)
      continue;
    const std::optional<plan::Interval> values =
        formulas_.progression(access.position[k], rangeOf(run));
    if (values && (values->high < store.shape[k].low || values->low > store.shape[k].high))
      return plan::Interval{};
    isUneven |= !values || values->low < -kMaxEvenIndex || values->high > kMaxEvenIndex;
  }
  if (isUneven)
    return std::nullopt;
  std::ignore = position(access, run, run.lanes > 1 ? 1 : 0);
  second_.swap(position_);
  const std::span<const int64_t> first = position(access, run, 0);
  plan::Interval lanes{0, run.lanes - 1};
  const auto confine = [&](int64_t atFirst, int64_t atSecond, plan::Interval values) {
    constrain(lanes, plan::checkedSubtract(atSecond, atFirst),
              plan::checkedSubtract(atFirst, values.low));
    constrain(lanes, plan::checkedSubtract(atFirst, atSecond),
              plan::checkedSubtract(values.high, atFirst));
  };
  for (size_t k = 0; k < first.size(); ++k)
    confine(first[k], second_[k], store.shape[k]);
  if (const plan::Band *band = store.band)
    confine(band->form.evaluate(first), band->form.evaluate(second_), band->values);
  return lanes;
}

void LaneEvaluator::listValues(const plan::Formula &formula, const Run &run,
                               std::span<int64_t> list) {
  for (Run rest = run; rest.lanes > 0;) {
    const Run block = rest.firstLanes(FormulaLanes::blockLanes(formula));
    formulas_.list(formula, rangeOf(block), list.data() + (run.lanes - rest.lanes));
    rest.dropLanes(block.lanes);
  }
}

void LaneEvaluator::listAddresses(const plan::Access &access, const Run &run, int64_t firstLabel,
                                  std::span<int64_t> list) {
  for (Run rest = run; rest.lanes > 0;) {
    const Run block = rest.firstLanes(FormulaLanes::kMaxBlockLanes);
    listBlock(access, block, firstLabel, list.subspan(run.lanes - rest.lanes, block.lanes));
    rest.dropLanes(block.lanes);
  }
}

/// Within one slice of a store, addresses differ as their offsets do. So the store is asked only
/// where the slice changes, or for each lane if it packs a band.
void LaneEvaluator::listBlock(const plan::Access &access, const Run &block, int64_t firstLabel,
                              std::span<int64_t> list) {
  const StoreLayout &store = layout_.stores[access.store];
  position_.resize(access.position.size());
  columnValues_.resize(std::max(columnValues_.size(), position_.size() * list.size()));
  columns_.clear();
  for (size_t k = 0; k < position_.size(); ++k) {
    const std::span values = std::span(columnValues_).subspan(k * list.size(), list.size());
    if (const std::optional<plan::Interval> ends =
            formulas_.progression(access.position[k], rangeOf(block));
        ends && ends->low == ends->high) {
      position_[k] = ends->low;
      if (!store.shape[k].contains(position_[k]))
        return static_cast<void>(std::ranges::fill(list, kNoAddress));
      continue;
    }
    listValues(access.position[k], block, values);
    columns_.push_back(
        {k, values.data(), store.shape[k], static_cast<uint64_t>(store.offset.coefficient(k)),
         static_cast<uint64_t>(store.ringSlices != 0 ? store.slice.coefficient(k) : 0)});
  }
  const std::span<const Column> columns = columns_;
  std::optional<uint64_t> knownSlice;
  uint64_t origin = 0;
  for (size_t lane = 0; lane < list.size(); ++lane) {
    bool isInside = true;
    uint64_t offset = 0;
    uint64_t slice = 0;
    for (const Column &column : columns) {
      const int64_t index = column.values[lane];
      isInside &= column.bounds.contains(index);
      offset += column.offsetTerm * index;
      slice += column.sliceTerm * index;
    }
    if (isInside && slice != knownSlice) {
      for (const Column &column : columns)
        position_[column.index] = column.values[lane];
      const int64_t address = store.address(position_);
      isInside = address != kNoAddress;
      origin = firstLabel + address - offset;
      if (store.band == nullptr)
        knownSlice = slice;
    }
    list[lane] = isInside ? static_cast<int64_t>(origin + offset) : kNoAddress;
  }
}

} // namespace wavegate::schedule
