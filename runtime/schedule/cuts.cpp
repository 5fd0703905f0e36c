#include "runtime/schedule/cuts.h"

#include <cmath>
#include <numeric>

namespace wavegate::schedule {
namespace {

using plan::checkedAdd;
using plan::checkedMultiply;
using plan::checkedSubtract;

/// In one dimension, all slots access a store at stride·index + rest.
struct Pattern {
  size_t dimension;
  int64_t stride;
  plan::Interval rest;
};

/// Nothing stands for accesses with no one pattern.
using Patterns = std::map<size_t, std::optional<Pattern>>;

std::optional<Pattern> patternOf(const Layout &layout, const StageLayout &stage, size_t axis,
                                 const plan::Access &access) {
  std::vector<plan::Interval> variables;
  variables.reserve(layout.sizes.size() + stage.domain.size());
  for (const int64_t size : layout.sizes)
    variables.push_back({size, size});
  variables.insert(variables.end(), stage.domain.begin(), stage.domain.end());
  const size_t index = layout.sizes.size() + axis;
  if (index >= variables.size())
    return std::nullopt;
  variables[index] = {0, 0};
  for (size_t dimension = 0; dimension < access.position.size(); ++dimension)
    if (const plan::Affine *affine = access.position[dimension].unguardedAffine();
        affine != nullptr && affine->coefficient(index) > 0)
      return Pattern{dimension, affine->coefficient(index), affine->range(variables)};
  return std::nullopt;
}

/// For each store that a wavefront uses, along one of its indices.
Patterns patternsOf(const Layout &layout, const WavefrontLayout &wavefront, size_t axis) {
  Patterns patterns;
  const auto note = [&](size_t store, const std::optional<Pattern> &pattern) {
    std::optional<Pattern> &known = patterns.try_emplace(store, pattern).first->second;
    if (known && pattern && known->dimension == pattern->dimension &&
        known->stride == pattern->stride)
      known->rest = known->rest.hull(pattern->rest);
    else
      known.reset();
  };
  for (const StageLayout &stage : wavefront.stages)
    for (const ClassLayout &slots : stage.classes)
      for (const auto *accesses : {&slots.source->reads, &slots.source->writes})
        for (const plan::Access &access : *accesses)
          if (!slots.pieces.empty())
            note(access.store, patternOf(layout, stage, axis, access));
  return patterns;
}

class Cutter {
public:
  Cutter(const Layout &layout, int64_t mostLabels) : layout_(layout), mostLabels_(mostLabels) {}

  Cuts run() && {
    for (const WavefrontLayout &wavefront : layout_.wavefronts) {
      const Phase phase = place(wavefront);
      state_.cuts.phases.push_back(phase);
    }
    for (const size_t store : state_.keptWhole)
      state_.cuts.stores.erase(store);
    return std::move(state_.cuts);
  }

private:
  struct State {
    Cuts cuts;
    std::set<size_t> keptWhole;
    std::set<size_t> carried; ///< Those of them that a recurrence passes from range to range.
    double ranges = 0;        ///< Of the first wavefront that streams.
    double rangeLabels = 0;   ///< The most that a range takes in one wavefront.
    double lostLabels = 0;    ///< Of the stores that wavefronts could not cut.

    [[nodiscard]] double labels() const { return rangeLabels + lostLabels; }

    void stretch(int64_t factor) {
      cuts.stretch(factor);
      ranges /= factor;
      rangeLabels *= factor;
    }
  };

  [[nodiscard]] double labelsOf(size_t store) const {
    return static_cast<double>(layout_.stores[store].planeLabels) * layout_.plan.stores[store].bits;
  }

  /// A store of the wavefront that is being placed counts as streaming.
  [[nodiscard]] Phase phaseOf(size_t store) const {
    const StageLayout *writer = layout_.stores[store].writer;
    return writer == nullptr                               ? Phase::Before
           : writer->wavefront < state_.cuts.phases.size() ? state_.cuts.phases[writer->wavefront]
                                                           : Phase::Streaming;
  }

  Phase place(const WavefrontLayout &wavefront) {
    const Patterns used = patternsOf(layout_, wavefront, 0);
    Phase earliest = Phase::Before;
    double labels = 0;
    for (const auto &[store, pattern] : used) {
      labels += labelsOf(store);
      if (const StageLayout *writer = layout_.stores[store].writer;
          writer != nullptr && writer->wavefront != state_.cuts.phases.size())
        earliest = std::max(earliest, phaseOf(store));
    }
    // The small top of a reduction would add its rounds to every range, and save next to nothing.
    std::optional<State> best;
    if (earliest != Phase::After && labels > mostLabels_ / 4.0)
      for (size_t axis = 0; axis < plan::kMaxStageDimensions; ++axis)
        if (std::optional<State> tried = tryAxis(wavefront, axis, labels);
            tried && (!best || tried->labels() < best->labels()))
          best = std::move(tried);
    if (best) {
      state_ = std::move(*best);
      return Phase::Streaming;
    }
    for (const auto &[store, pattern] : used)
      state_.keptWhole.insert(store);
    return earliest == Phase::Before ? Phase::Before : Phase::After;
  }

  [[nodiscard]] std::optional<State> tryAxis(const WavefrontLayout &wavefront, size_t axis,
                                             double usedLabels) const {
    plan::Interval values;
    for (const StageLayout &stage : wavefront.stages) {
      if (axis >= stage.domain.size())
        return std::nullopt;
      values = values.hull(stage.domain[axis]);
    }
    const Patterns patterns = patternsOf(layout_, wavefront, axis);
    State state = state_;
    Cut own = follow(patterns, values, state);
    own.axis = axis;
    double labels = 0;
    for (const auto &[store, pattern] : patterns) {
      const bool enters = layout_.stores[store].enters;
      if (phaseOf(store) == Phase::Before && !enters)
        continue;
      if (state.carried.contains(store))
        return std::nullopt;
      const bool isOwn =
          !enters && layout_.stores[store].writer->wavefront == state.cuts.phases.size();
      if (pattern && cutStore(store, *pattern, own, state.cuts)) {
        const int64_t extent = layout_.stores[store].shape[pattern->dimension].count();
        labels += labelsOf(store) / std::max<int64_t>(extent, 1) * pattern->stride * own.length;
      } else if (enters || (isOwn && countsSlices(wavefront, axis))) {
        if (isOwn)
          state.carried.insert(store);
        state.keptWhole.insert(store);
        state.lostLabels += labelsOf(store);
      } else {
        return std::nullopt;
      }
    }
    state.rangeLabels = std::max(state.rangeLabels, labels);
    state.cuts.wavefronts[state.cuts.phases.size()] = own;
    // A range may be larger than a portion should be, and still far below the stores themselves.
    const double most = std::max<double>({1.0 * mostLabels_, state_.rangeLabels, usedLabels / 4});
    return state.rangeLabels <= most ? std::optional(std::move(state)) : std::nullopt;
  }

  /// Cuts a wavefront in step with a store that is cut already, or else with the first wavefront.
  [[nodiscard]] Cut follow(const Patterns &patterns, plan::Interval values, State &state) const {
    for (const Phase phase : {Phase::Streaming, Phase::Before}) {
      for (const auto &[store, pattern] : patterns) {
        const auto found = state.cuts.stores.find(store);
        if (found == state.cuts.stores.end() || phaseOf(store) != phase || !pattern ||
            pattern->dimension != found->second.axis)
          continue;
        state.stretch(pattern->stride / std::gcd(pattern->stride, found->second.length));
        const int64_t before = checkedSubtract(pattern->rest.low, found->second.origin);
        return {.origin = -plan::floorDivide(before, pattern->stride),
                .length = found->second.length / pattern->stride};
      }
    }
    const double count = std::max<int64_t>(values.count(), 1);
    if (state.cuts.wavefronts.empty())
      state.ranges = count;
    state.stretch(std::max(std::llround(state.ranges / count), 1LL));
    return {.origin = values.low, .length = std::max(std::llround(count / state.ranges), 1LL)};
  }

  /// Returns whether each range of the wavefront stays within the same range of the store.
  static bool cutStore(size_t store, const Pattern &pattern, const Cut &wavefront, Cuts &cuts) {
    const int64_t start = checkedMultiply(pattern.stride, wavefront.origin);
    const Cut wanted{pattern.dimension, checkedAdd(start, pattern.rest.low),
                     checkedMultiply(pattern.stride, wavefront.length)};
    const Cut &cut = cuts.stores.try_emplace(store, wanted).first->second;
    return cut.axis == wanted.axis && cut.length == wanted.length && cut.origin <= wanted.origin &&
           checkedAdd(start, pattern.rest.high) < checkedAdd(cut.origin, pattern.stride);
  }

  const Layout &layout_;
  int64_t mostLabels_;
  State state_;
};

} // namespace

void Cuts::stretch(int64_t factor) {
  for (auto *cuts : {&wavefronts, &stores})
    for (auto &[number, cut] : *cuts)
      cut.length = checkedMultiply(cut.length, factor);
}

bool countsSlices(const WavefrontLayout &wavefront, size_t axis) {
  return std::ranges::all_of(wavefront.stages, [&](const StageLayout &stage) {
    std::vector<int64_t> alongAxis(stage.domain.size());
    alongAxis[axis] = 1;
    return stage.source->schedule == alongAxis &&
           std::ranges::all_of(stage.source->classes,
                               [](const plan::SlotClass &slots) { return slots.lag == 0; });
  });
}

Cuts findCuts(const Layout &layout, int64_t mostLabels) { return Cutter(layout, mostLabels).run(); }

} // namespace wavegate::schedule
