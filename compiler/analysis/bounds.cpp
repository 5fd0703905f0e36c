// Proves by induction that a wire is at most slope·clock + offset, where the clock is an index,
// the slice, or the furthest of the indices. For a given slope, the offsets are raised until no
// slot passes them; if that does not end, the slope is too low. Bisection finds the least one.
// The cost does not depend on the size of the grid.
#include "compiler/analysis/nest.h"

#include <bit>
#include <set>

namespace wavegate::grid {
namespace {

using plan::Affine;
using Side = std::pair<size_t, bool>; // A store, and whether it is negated.
using Offsets = std::map<Side, int64_t>;

constexpr int64_t kBoundBudget = int64_t{1} << 20;
/// No bound passes this anywhere in the grid, so that sums of a few cannot overflow.
constexpr int64_t kMaxBound = int64_t{1} << 58;
/// In a nest of this many instructions, bisection from the ends takes too long.
constexpr size_t kLeastWorkToGuess = 1 << 12;
constexpr int kIterationsToSettle = 6;
constexpr int kMaxAttempts = 4;

class BoundSearch {
public:
  BoundSearch(Nest &nest, const InstructionSet &opaque, const BoundOptions &options)
      : nest_(nest), unit_(nest.unit), options_(options) {
    for (auto &[grid, classes] : nest.classes) {
      for (ClassRanges &each : classes) {
        each.update();
        traceWork_ += tracers_[grid].emplace_back(unit_, each, opaque, options).work();
      }
    }
  }

  /// The best bound of each side under each clock, with its greatest value.
  struct Found {
    Bound bound;
    int64_t top;
  };
  using Findings = std::map<std::pair<Side, Forms>, Found>;

  Findings run() {
    const std::set<int64_t> inherited = slopesOfSources();
    for (const Forms &clock : clocks()) {
      clock_ = clock;
      const int64_t steepest = measureClock();
      rise_ = 0;
      std::set<Side> below = probe(0);
      // Mostly the least slope is just what the offsets kept rising by without one.
      std::set<int64_t> likely = inherited;
      if (traceWork_ >= kLeastWorkToGuess)
        likely.insert({rise_ - 1, rise_});
      std::vector<int64_t> slopes = {0};
      for (const int64_t slope : likely)
        if (slope > 0 && slope < steepest)
          slopes.push_back(slope);
      slopes.push_back(steepest);
      for (size_t i = 1; i < slopes.size(); ++i) {
        std::set<Side> above = probe(slopes[i]);
        bisect(slopes[i - 1], below, slopes[i], above);
        below = std::move(above);
      }
    }
    return std::move(findings_);
  }

  /// Adds to `opaque` what the bounds relied on, but ranges cannot show to be exact.
  bool findInexact(InstructionSet &opaque) {
    const size_t before = opaque.size();
    for (auto &[grid, classes] : nest_.classes) {
      for (size_t i = 0; i < classes.size(); ++i) {
        classes[i].update();
        for (const llvm::Instruction *instruction : tracers_[grid][i].reliedOn())
          if (!classes[i].ranges().isExact(*instruction))
            opaque.insert(instruction);
      }
    }
    return opaque.size() > before;
  }

private:
  [[nodiscard]] std::set<Forms> clocks() const {
    const Grid &grid = unit_.grids[nest_.grid];
    std::set<Forms> all;
    Forms furthest;
    for (size_t i = 0; i < grid.schedule.size(); ++i) {
      if (grid.schedule[i] == 0)
        continue;
      furthest.push_back(grid.schedule[i] > 0 ? unit_.index(i) - grid.domain[i].low
                                              : grid.domain[i].high - unit_.index(i));
      all.insert({furthest.back()});
    }
    if (furthest.size() > 1)
      all.insert({furthest, {unit_.slice(grid)}});
    for (const auto &[member, classes] : nest_.classes)
      if (unit_.grids[member].isSerial)
        all.insert({unit_.index(grid.domain.size())});
    return all;
  }

  /// A wire that only passes on those of an earlier grid grows as they do.
  [[nodiscard]] std::set<int64_t> slopesOfSources() const {
    std::set<int64_t> slopes;
    for (const auto &[grid, classes] : nest_.classes)
      for (const ClassRanges &each : classes)
        for (const Dependence &read : each.slots().dependences)
          for (const std::vector<Bound> &bounds : unit_.stores[read.store].bounds)
            for (const Bound &bound : bounds)
              slopes.insert(bound.slope);
    return slopes;
  }

  /// Finds the clock's latest time, and returns the steepest slope that is safe.
  int64_t measureClock() {
    latest_ = INT64_MIN;
    int64_t reach = 1;
    for (auto &[grid, classes] : nest_.classes) {
      for (ClassRanges &each : classes) {
        for (const Affine &hand : clock_) {
          latest_ = std::max(latest_, each.maximum(hand));
          reach = std::max(
              {reach, each.maximum(hand), each.maximum(hand * -1), std::abs(hand.constant())});
        }
      }
    }
    return kMaxBound / 4 / reach;
  }

  void bisect(int64_t low, const std::set<Side> &below, int64_t high, const std::set<Side> &above) {
    if (std::ranges::includes(below, above) || high - low <= 1 + low / 256)
      return;
    const int64_t middle =
        high / 4 > low
            ? int64_t{1} << (std::bit_width<uint64_t>(low) + std::bit_width<uint64_t>(high) - 1) / 2
            : low + (high - low) / 2;
    const std::set<Side> between = probe(middle);
    bisect(low, below, middle, between);
    bisect(middle, between, high, above);
  }

  /// Returns the sides that have a bound of this slope.
  std::set<Side> probe(int64_t slope) {
    goal_.clear();
    for (const Affine &hand : clock_)
      goal_.push_back(hand * slope);
    std::set<Side> open;
    for (const size_t number : nest_.stores) {
      const Store &store = unit_.stores[number];
      const auto fits = [&](const Affine &hand) {
        return hand.variableCount() <= unit_.sizes.size() + store.layout.shape.size();
      };
      if (!store.omittedIndex && !store.isReadOutside && store.layout.bits > 1 &&
          llvm::all_of(clock_, fits))
        for (const bool negated : {false, true})
          if (!options_.isForLooseEnds || isLoose(store, negated))
            open.insert({number, negated});
    }
    try {
      for (int attempt = 0; attempt < kMaxAttempts && spent_ < kBoundBudget; ++attempt) {
        if (const std::optional<Offsets> offsets = settle(open)) {
          record(slope, *offsets);
          return open;
        }
      }
    } catch (const Error &) {
      // A bound overflowed 64 bits, so there is none of use at this slope.
      return {};
    }
    return {};
  }

  /// Offsets that no slot passes. Failing that, the sides that kept rising leave `open`.
  std::optional<Offsets> settle(std::set<Side> &open) {
    Offsets offsets;
    Offsets before;
    std::set<Side> rising;
    for (int iteration = 0; iteration < kIterationsToSettle; ++iteration) {
      rising.clear();
      if (iteration + 1 == kIterationsToSettle)
        before = offsets;
      raise(nest_.grid, open, offsets, rising);
      if (rising.empty())
        return offsets;
    }
    for (const auto &[side, offset] : before)
      if (const auto after = offsets.find(side); after != offsets.end())
        rise_ = std::max(rise_, after->second - offset);
    std::erase_if(open, [&](const Side &side) { return rising.contains(side); });
    return std::nullopt;
  }

  void raise(size_t grid, std::set<Side> &open, Offsets &offsets, std::set<Side> &rising) {
    const auto assumed = [&](size_t store, bool negated) -> std::optional<Forms> {
      if (!open.contains({store, negated}))
        return std::nullopt;
      const auto offset = offsets.find({store, negated});
      return offset == offsets.end() ? Forms() : shifted(offset->second);
    };
    for (FormTracer &tracer : tracers_[grid]) {
      spent_ += tracer.work();
      tracer.trace(goal_, assumed, [&](const llvm::Instruction &instruction, const Role &role) {
        if (role.kind == Role::Kind::Grid)
          return raise(role.number, open, offsets, rising);
        for (const Side &side : {Side(role.number, false), Side(role.number, true)}) {
          if (!open.contains(side))
            continue;
          const std::optional<Forms> forms = tracer.formsOf(instruction.getOperand(0), side.second);
          if (forms && forms->empty())
            continue;
          const int64_t needed =
              forms ? std::max(tracer.excess(*forms), -kMaxBound / 2) : INT64_MAX;
          if (const auto known = offsets.find(side);
              known != offsets.end() && known->second >= needed)
            continue;
          rising.insert(side);
          offsets[side] = needed;
          if (needed > kMaxBound / 2) {
            open.erase(side);
            offsets.erase(side);
          }
        }
      });
    }
  }

  [[nodiscard]] Forms shifted(int64_t offset) const {
    Forms forms = goal_;
    for (Affine &form : forms)
      form = form + offset;
    return forms;
  }

  void record(int64_t slope, const Offsets &offsets) {
    for (const auto &[side, offset] : offsets) {
      const Found found{{shifted(offset), slope}, slope * latest_ + offset};
      Found &best = findings_.try_emplace({side, clock_}, found).first->second;
      if (std::pair(found.top, -slope) < std::pair(best.top, -best.bound.slope))
        best = found;
    }
  }

  Nest &nest_;
  Unit &unit_;
  BoundOptions options_;
  std::map<size_t, std::deque<FormTracer>> tracers_; // As Nest::classes.
  Forms clock_;
  Forms goal_;
  int64_t latest_ = 0;
  int64_t spent_ = 0;
  size_t traceWork_ = 0;
  int64_t rise_ = 0; // The most that an offset still rose by when a probe gave up on it.
  Findings findings_;
};

} // namespace

bool isLoose(const Store &store, bool negated) {
  if (store.range.isEmptySet())
    return false;
  return negated ? store.range.getSignedMin().isNegative() &&
                       store.range.getSignedMin().sle(store.declared.getSignedMin())
                 : store.range.getSignedMax().sge(store.declared.getSignedMax());
}

// The bounds take every cast to be exact. That is sound if the ranges that follow from them say so,
// since the first slot to break either would have read only values within both.
void proveBounds(Nest &nest, const BoundOptions &options) {
  std::deque<Store> &stores = nest.unit.stores;
  InstructionSet opaque;
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    std::map<size_t, Store> before;
    BoundSearch search(nest, opaque, options);
    for (const auto &[key, found] : search.run()) {
      const auto [number, negated] = key.first;
      Store &store = stores[number];
      before.try_emplace(number, store);
      // A value may lie between two whole units.
      const int64_t most = plan::floorDivide(found.top, kBoundScale) + (options.shift > 0 ? 1 : 0);
      store.range = limited(store.range, most, negated, options.shift);
      if (found.bound.slope != 0 && options.shift == 0)
        store.bounds[negated].push_back(found.bound);
    }
    if (!search.findInexact(opaque))
      return;
    for (auto &[number, store] : before)
      stores[number] = std::move(store);
  }
}

} // namespace wavegate::grid
