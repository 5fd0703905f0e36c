#include "compiler/ir/relation.h"

#include <gtest/gtest.h>

#include <deque>
#include <random>

namespace wavegate::grid {
namespace {

using plan::Affine;

constexpr int64_t kPasses = 4;

/// A statement of one loop, which touches the element `stride * i` in the passes `low` to `high`.
struct Touch {
  int64_t low;
  int64_t high;
  int64_t stride;
};

/// The statement and the pass that wrote last what statement `reader` reads in `pass`.
std::optional<std::pair<size_t, int64_t>> lastWriteByRunning(std::span<const Touch> touches,
                                                             size_t reader, int64_t pass) {
  std::optional<std::pair<size_t, int64_t>> last;
  for (int64_t i = 0; i <= pass; ++i)
    for (size_t k = 0; k < (i < pass ? touches.size() : reader); ++k)
      if (k != reader && touches[k].low <= i && i <= touches[k].high &&
          touches[k].stride * i == touches[reader].stride * pass)
        last = {k, i};
  return last;
}

Region passesFrom(int64_t low, int64_t high) {
  return Region(1).within(Affine::variable(0), {low, high});
}

// Half of the statements run in a single pass, which must not count as their place in the text.
TEST(LastWrites, AreThoseOfRunningTheLoop) {
  std::mt19937 random(1);
  const Affine i = Affine::variable(0);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<Touch> touches(3 + random() % 3);
    const size_t reader = random() % touches.size();
    std::deque<Relation> elements;
    std::vector<Relation::Access> writes;
    for (Touch &touch : touches) {
      touch.low = random() % kPasses;
      touch.high = random() % 2 == 0 ? touch.low : kPasses - 1;
      touch.stride = random() % 4 == 0 ? 1 : 0;
      const std::array<plan::Formula, 1> element = {i * touch.stride};
      elements.push_back(Relation::of(element, passesFrom(touch.low, touch.high)).value());
      writes.push_back({&elements.back(), {i, static_cast<int64_t>(writes.size())}});
    }
    const Relation::Access read = writes[reader];
    writes.erase(writes.begin() + reader);
    const std::vector<Relation> sources = Relation::lastWrites(read, writes);
    for (int64_t pass = touches[reader].low; pass <= touches[reader].high; ++pass) {
      std::optional<std::pair<size_t, int64_t>> found;
      for (size_t k = 0; k < sources.size(); ++k) {
        if (const Relation source = sources[k].from(passesFrom(pass, pass)); !source.empty()) {
          ASSERT_FALSE(found) << "trial " << trial;
          found = {k < reader ? k : k + 1, source.range().firstPoint()[0]};
        }
      }
      ASSERT_EQ(found, lastWriteByRunning(touches, reader, pass)) << "trial " << trial;
    }
  }
}

} // namespace
} // namespace wavegate::grid
