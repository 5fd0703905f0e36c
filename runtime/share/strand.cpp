#include "runtime/share/strand.h"

namespace wavegate::share {

/// Walks a cohort's slots, and knows at which level the next may start.
class Strand::Cursor {
public:
  /// With `keepsBeat`, slices start at multiples of their interval, so that those of several
  /// cohorts can share bundles.
  Cursor(const Work &work, const Code &code, bool keepsBeat)
      : cohort(*work.cohort), operands(cohort.schedule().layout()), code_(code), rows_(work.slots),
        swath_(work.swath), keepsBeat_(keepsBeat) {
    if (swath_.count > 1)
      passed_.resize(work.slots.stages[0].classes.size());
    fetch();
  }

  [[nodiscard]] bool isDone() const { return rest.lanes == 0; }
  [[nodiscard]] size_t stage() const {
    return rest.stage - cohort.schedule().layout().stages.data();
  }
  [[nodiscard]] const ClassCode &classCode() const {
    return code_[stage()].classes[rest.slots - rest.stage->classes.data()];
  }

  /// Some slots of `rest` start at level `now`. Returns whether the next may start with them.
  bool start(int64_t slots, uint64_t now) {
    const plan::Stage &started = *rest.stage->source;
    const bool wasAhead = started.pace == plan::Pace::Ahead;
    const int64_t clock = rows_.clock();
    doneAt_ = std::max(doneAt_, now + classCode().depth());
    if (wasAhead)
      aheadDoneAt_ = std::max(aheadDoneAt_, now + classCode().depth());
    else
      lastSlice_ = {clock, now};
    rest.dropLanes(slots);
    if (rest.lanes > 0 || !fetch())
      return !isDone();

    const StageCode &next = code_[stage()];
    const bool isAhead = rest.stage->source->pace == plan::Pace::Ahead;
    if (next.waitsForEachStep) {
      const bool isNextPass = rest.stage->source == &started && rows_.clock() == clock;
      readyAt = isNextPass ? std::min(doneAt_, now + next.interval) : doneAt_;
      return false;
    }
    if (isAhead == wasAhead && rows_.clock() == clock)
      return true;
    // A slice loads what ran ahead as it starts, so the next task need not wait for any slice.
    readyAt = isAhead ? aheadDoneAt_ : levelOfNextSlice(next.interval, now);
    return false;
  }

  Cohort &cohort;
  schedule::OperandBuilder operands;
  schedule::Run rest; ///< What has not started of the current run.
  uint64_t readyAt = 0;

private:
  /// Moves to the next run, and returns whether there is one that starts a step. If it does not,
  /// it may start at once.
  bool fetch() {
    readyAt = 0;
    const bool startsStep = fetchAny();
    while (hasRow_ && swath_.count > 1 && !cutToSwath())
      fetchAny();
    return startsStep;
  }

  /// Returns whether anything is left of `rest`.
  bool cutToSwath() {
    const size_t number = rest.slots - rest.stage->classes.data();
    const plan::Interval own =
        swath_.of(cohort.schedule().stageTotals()[stage()].classSlots[number]);
    const int64_t first = std::exchange(passed_[number], passed_[number] + rest.lanes);
    rest = rest.firstLanes(std::max<int64_t>(own.high + 1 - first, 0));
    rest.dropLanes(std::clamp<int64_t>(own.low - first, 0, rest.lanes));
    return rest.lanes > 0;
  }

  bool fetchAny() {
    if (hasRow_ && ++index_ < rows_.runs().size()) {
      rest = rows_.runs()[index_];
      return false;
    }
    index_ = 0;
    hasRow_ = rows_.next();
    if (hasRow_)
      rest = rows_.runs()[0];
    return hasRow_ && rows_.startsStep();
  }

  [[nodiscard]] uint64_t levelOfNextSlice(uint64_t interval, uint64_t now) const {
    uint64_t level = std::max(aheadDoneAt_, now);
    if (lastSlice_) {
      const uint64_t paced = lastSlice_->level + interval * (rows_.clock() - lastSlice_->clock);
      level = std::max(level, std::min(paced, doneAt_));
    }
    return keepsBeat_ && interval > 0 ? (level + interval - 1) / interval * interval : level;
  }

  struct Start {
    int64_t clock;
    uint64_t level;
  };

  const Code &code_;
  schedule::WavefrontWalker rows_;
  Swath swath_;
  std::vector<int64_t> passed_; // The slots of each class, in any swath.
  bool keepsBeat_;
  bool hasRow_ = false;
  size_t index_ = 0;
  std::optional<Start> lastSlice_;
  uint64_t aheadDoneAt_ = 0;
  uint64_t doneAt_ = 0; // Of all slots that have started.
};

void Strand::run(std::span<const Work> work) {
  std::vector<std::unique_ptr<Cursor>> cursors;
  for (const Work &each : work)
    cursors.push_back(std::make_unique<Cursor>(each, code_, work.size() > 1));
  for (now_ = 0; !cursors.empty() || !underWay_.empty(); ++now_) {
    advance(0);
    startSlots(cursors);
    gates_.compute();
  }
}

/// Where the interval is 0, a cohort may start many slices at one level.
void Strand::startSlots(std::vector<std::unique_ptr<Cursor>> &cursors) {
  while (true) {
    std::erase_if(cursors, [](const auto &cursor) { return cursor->isDone(); });
    const size_t first = underWay_.size();
    for (const auto &cursor : cursors)
      if (cursor->readyAt <= now_)
        gatherStep(*cursor);
    if (underWay_.size() == first)
      return;
    const std::span fresh = std::span(underWay_).subspan(first);
    for (const Started &started : fresh)
      started.home->filling = nullptr;
    std::ranges::sort(fresh, {},
                      [](const Started &each) { return std::pair(each.home->stage, each.turn); });
    advance(first);
  }
}

/// Puts the slots that may start together into bundles, as far as memory allows.
void Strand::gatherStep(Cursor &cursor) {
  for (bool goesOn = true; goesOn && words_ < mostWords_;) {
    const ClassCode &code = cursor.classCode();
    ClassBundles &own = classes_[&code];
    if (own.filling == nullptr) {
      own.stage = cursor.stage();
      own.andGates = cursor.rest.slots->andGates;
      if (own.idle.empty())
        own.idle.push_back(std::make_unique<Bundle>(code));
      own.filling = own.idle.back().get();
      idleWords_ -= own.filling->capacity();
      underWay_.push_back({std::move(own.idle.back()), &own, underWay_.size()});
      own.idle.pop_back();
    }
    words_ -= own.filling->words();
    const int64_t slots = own.filling->add(cursor.cohort, cursor.operands, cursor.rest);
    words_ += own.filling->words();
    if (slots == 0)
      own.filling = nullptr;
    else
      goesOn = cursor.start(slots, now_);
  }
}

void Strand::advance(size_t first) {
  uint64_t andGates = 0;
  auto kept = underWay_.begin() + first;
  for (Started &started : std::span(underWay_).subspan(first)) {
    Bundle &bundle = *started.bundle;
    if (bundle.advance(gates_, bytes_.data())) {
      std::swap(*kept++, started);
      continue;
    }
    andGates += uint64_t{bundle.lanes()} * started.home->andGates;
    putAway(std::move(started));
  }
  underWay_.erase(kept, underWay_.end());
  report_(andGates);
}

void Strand::putAway(Started started) {
  // Classes whose slots have all run would otherwise keep their bundles.
  if (idleWords_ > mostWords_) {
    for (auto &[code, bundles] : classes_)
      bundles.idle.clear();
    idleWords_ = 0;
  }
  words_ -= started.bundle->words();
  started.bundle->clear();
  idleWords_ += started.bundle->capacity();
  started.home->idle.push_back(std::move(started.bundle));
}

} // namespace wavegate::share
