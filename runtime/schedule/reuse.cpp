#include "runtime/schedule/reuse.h"

#include "runtime/support/error.h"

#include <map>
#include <queue>
#include <utility>

namespace wavegate::schedule {
namespace {

using plan::Interval;

/// Hands out ranges of labels, by best fit.
class Arena {
public:
  explicit Arena(int64_t first) : end_(first) {}

  [[nodiscard]] int64_t end() const { return end_; }

  /// Labels that no store has had.
  int64_t takeFresh(int64_t count) { return std::exchange(end_, end_ + count); }

  int64_t take(int64_t count) {
    if (const auto best = bySize_.lower_bound({count, 0}); best != bySize_.end()) {
      const auto [size, first] = *best;
      remove(first, size);
      if (size > count)
        add(first + count, size - count);
      return first;
    }
    if (gaps_.empty() || gaps_.rbegin()->first + gaps_.rbegin()->second != end_)
      return takeFresh(count);
    const auto [first, size] = *gaps_.rbegin();
    remove(first, size);
    end_ = first + count;
    return first;
  }

  void giveBack(int64_t first, int64_t count) {
    if (const auto after = gaps_.find(first + count); after != gaps_.end()) {
      count += after->second;
      remove(after->first, after->second);
    }
    if (const auto next = gaps_.lower_bound(first); next != gaps_.begin()) {
      if (const auto [start, size] = *std::prev(next); start + size == first) {
        remove(start, size);
        first = start;
        count += size;
      }
    }
    add(first, count);
  }

private:
  void add(int64_t first, int64_t count) {
    gaps_.emplace(first, count);
    bySize_.emplace(count, first);
  }
  void remove(int64_t first, int64_t count) {
    gaps_.erase(first);
    bySize_.erase({count, first});
  }

  int64_t end_;
  std::map<int64_t, int64_t> gaps_; // The length of each, by its start.
  std::set<std::pair<int64_t, int64_t>> bySize_;
};

/// Whether each slot of the stage writes a position of its own inside the store.
bool writesInside(const Layout &layout, const StageLayout &stage, const plan::Access &write) {
  const std::vector<Interval> &shape = layout.stores[write.store].shape;
  if (stage.domain.empty())
    return std::ranges::equal(shape, write.position, [](Interval values, const auto &index) {
      return values.contains(index.affine()->constant());
    });
  return std::ranges::equal(shape, stage.domain, [](Interval values, Interval written) {
    return values.hull(written) == values;
  });
}

/// For each store, the bits that may be read.
std::vector<std::vector<bool>> findReadBits(const Layout &layout) {
  std::vector<std::vector<bool>> isRead(layout.stores.size());
  for (size_t i = 0; i < isRead.size(); ++i)
    isRead[i].resize(layout.plan.stores[i].bits, layout.stores[i].leaves);
  for (const StageLayout &stage : layout.stages)
    for (const ClassLayout &slots : stage.classes)
      for (const plan::Access &read : slots.source->reads)
        for (const uint32_t bit : read.bits)
          isRead[read.store][bit] = true;
  return isRead;
}

} // namespace

void refuseLabels(const plan::Store &store) {
  fail(Fault::Input, "the program keeps too much at once: with {} its labels pass 64 GiB",
       store.name);
}

std::vector<Interval> livesOf(const Layout &layout, std::span<const Interval> times) {
  std::vector<Interval> lives(layout.stores.size());
  for (const StageLayout &stage : layout.stages)
    for (const ClassLayout &slots : stage.classes)
      for (const auto *accesses : {&slots.source->reads, &slots.source->writes})
        for (const plan::Access &access : *accesses)
          lives[access.store] = lives[access.store].hull(times[stage.wavefront]);
  for (size_t i = 0; i < lives.size(); ++i) {
    const StoreLayout &store = layout.stores[i];
    if (store.enters)
      lives[i] = lives[i].hull({-1, -1});
    if (store.leaves)
      lives[i] = lives[i].hull({INT64_MAX, INT64_MAX});
    if (store.planeLabels == 0)
      lives[i] = {};
  }
  return lives;
}

std::vector<Interval> livesOf(const Layout &layout) {
  std::vector<Interval> times(layout.wavefronts.size());
  for (int64_t number = 0; number < std::ssize(times); ++number)
    times[number] = {number, number};
  return livesOf(layout, times);
}

int64_t placeStores(const plan::Plan &plan, std::span<StoreLayout> stores,
                    std::span<const Interval> lives, int64_t first) {
  using Event = std::pair<int64_t, size_t>; // A time, and a store.
  std::vector<Event> births;
  for (size_t i = 0; i < stores.size(); ++i)
    if (!lives[i].empty())
      births.emplace_back(lives[i].low, i);
  std::ranges::sort(births);
  std::priority_queue<Event, std::vector<Event>, std::greater<>> deaths;
  const auto labelsOf = [&](size_t i) {
    return int64_t{stores[i].planeLabels} * std::max(plan.stores[i].bits, 1U);
  };
  Arena arena(first);
  for (const auto &[time, i] : births) {
    for (; !deaths.empty() && deaths.top().first < time; deaths.pop())
      arena.giveBack(stores[deaths.top().second].base, labelsOf(deaths.top().second));
    stores[i].base = stores[i].needsZeros ? arena.takeFresh(labelsOf(i)) : arena.take(labelsOf(i));
    if (arena.end() > UINT32_MAX)
      refuseLabels(plan.stores[i]);
    deaths.emplace(lives[i].high, i);
  }
  return arena.end();
}

/// No two slots write one position, so it is enough to count the positions that get every bit.
void noteNeedForZeros(Layout &layout) {
  const std::vector<std::vector<bool>> isRead = findReadBits(layout);
  std::vector<int64_t> readBits;
  readBits.reserve(isRead.size());
  for (const std::vector<bool> &bits : isRead)
    readBits.push_back(std::count(bits.begin(), bits.end(), true));
  std::vector<int64_t> written(layout.stores.size());
  for (size_t number = 0; number < layout.stages.size(); ++number) {
    const StageLayout &stage = layout.stages[number];
    for (size_t i = 0; i < stage.classes.size(); ++i)
      for (const plan::Access &write : stage.classes[i].source->writes)
        if (writesInside(layout, stage, write) &&
            readBits[write.store] == std::ranges::count_if(write.bits, [&](uint32_t bit) -> bool {
              return isRead[write.store][bit];
            }))
          written[write.store] += layout.stageTotals[number].classSlots[i];
  }
  for (size_t i = 0; i < layout.stores.size(); ++i) {
    StoreLayout &store = layout.stores[i];
    // A plan reads only what it has written of a window, but outside a band it may read zeros.
    const bool isWindow =
        layout.plan.stores[i].window != 0 && store.writer != nullptr && !store.writer->source->band;
    store.needsZeros = store.planeLabels != 0 && !isWindow && written[i] != volume(store.shape);
  }
}

} // namespace wavegate::schedule
