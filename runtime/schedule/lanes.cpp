#include "runtime/schedule/lanes.h"

#include <tuple>

namespace wavegate::schedule {

LaneEvaluator::LaneEvaluator(const Layout &layout) : layout_(layout), variables_(layout.sizes) {
  variables_.resize(layout.sizes.size() + plan::kMaxStageDimensions);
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
  if (std::ranges::count(access.position, nullptr, &plan::Formula::affine) > 0)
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
  const StoreLayout &store = layout_.stores[access.store];
  for (size_t k = 0; k < first.size(); ++k)
    confine(first[k], second_[k], store.shape[k]);
  if (const plan::Band *band = store.band)
    confine(band->form.evaluate(first), band->form.evaluate(second_), band->values);
  return lanes;
}

} // namespace wavegate::schedule
