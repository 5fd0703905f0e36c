// Evaluates a formula at many lanes at once, node by node. Most nodes move evenly from lane to
// lane, or not at all, and cost nothing for each lane. Only the others are worked out as lists.
#pragma once

#include "runtime/plan/formula.h"

namespace wavegate::schedule {

/// Neighbouring lanes, of which there is at least one.
struct LaneRange {
  std::span<const int64_t> variables; ///< At the first lane.
  std::span<const int64_t> strides;   ///< How far each variable moves from one lane to the next.
  int64_t lanes;
};

class FormulaLanes {
public:
  /// The lists of so many lanes stay in cache.
  static constexpr int64_t kMaxBlockLanes = 512;

  explicit FormulaLanes(std::span<const plan::Table> tables) : tables_(tables) {}

  /// How many lanes to list at once.
  [[nodiscard]] static int64_t blockLanes(const plan::Formula &formula);

  /// The least and the greatest value, if the values plainly form an arithmetic progression. If
  /// they do, they also do at any part of the lanes.
  [[nodiscard]] std::optional<plan::Interval> progression(const plan::Formula &formula,
                                                          const LaneRange &range);
  /// Writes a value for each lane.
  void list(const plan::Formula &formula, const LaneRange &range, int64_t *values);

private:
  /// What is known of a node without a list.
  struct Course {
    bool isEven = false; ///< It goes from `first` to `last` by `stride`, without overflow.
    int64_t first = 0;
    int64_t stride = 0;
    int64_t last = 0;
    uint32_t source = 0; ///< The node whose values it has: itself, or the arm of a choice.

    [[nodiscard]] bool isFixed() const { return isEven && stride == 0; }
  };

  void trace(const plan::Formula &formula, const LaneRange &range);
  [[nodiscard]] Course courseOf(const plan::Formula::Node &node, const LaneRange &range) const;
  [[nodiscard]] Course secondOf(const plan::Formula::Node &node) const;
  [[nodiscard]] static bool staysEven(plan::Formula::Op op, const Course &a, const Course &b);
  void listNode(const plan::Formula::Node &node, const LaneRange &range, int64_t *values);
  [[nodiscard]] const int64_t *listOf(uint32_t node, int64_t lanes);

  std::span<const plan::Table> tables_;
  std::vector<Course> courses_;
  std::vector<int64_t> lists_; // Node after node.
  std::vector<bool> isListed_;
};

} // namespace wavegate::schedule
