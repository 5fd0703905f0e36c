#pragma once

#include "tools/wavegate/each/result.h"

#include <deque>

namespace wavegate::each {

/// Joins the results of two parties on one machine, which come in the same order.
class Pairing {
public:
  /// Returns those that are now whole.
  [[nodiscard]] std::vector<Result> add(plan::Party party, std::span<const Result> results) {
    waiting_[party].insert(waiting_[party].end(), results.begin(), results.end());
    std::vector<Result> whole;
    for (; !waiting_.alice.empty() && !waiting_.bob.empty();
         waiting_.alice.pop_front(), waiting_.bob.pop_front()) {
      Result &result = whole.emplace_back(std::move(waiting_.alice.front()));
      result.names.bob = std::move(waiting_.bob.front().names.bob);
      result.outputs.bob = std::move(waiting_.bob.front().outputs.bob);
    }
    return whole;
  }

private:
  plan::ByParty<std::deque<Result>> waiting_;
};

} // namespace wavegate::each
