// Dinic's maximum flow.
#include "compiler/emit/min_cut.h"

#include <algorithm>

namespace wavegate::emit {
namespace {

class Network {
public:
  Network(uint32_t nodes, std::span<const Arc> arcs) : leaving_(nodes) {
    for (const Arc &arc : arcs) {
      for (const Arc &way : {arc, Arc{arc.to, arc.from, 0}}) {
        leaving_[way.from].push_back(arcs_.size());
        arcs_.push_back(way);
      }
    }
  }

  std::vector<bool> cut() {
    for (findDistances(); distances_[Arc::kSink] != kUnreached; findDistances())
      fillShortestPaths();
    std::vector<bool> reached(distances_.size());
    for (size_t node = 0; node < reached.size(); ++node)
      reached[node] = distances_[node] != kUnreached;
    return reached;
  }

private:
  static constexpr uint32_t kUnreached = UINT32_MAX;

  void findDistances() {
    distances_.assign(leaving_.size(), kUnreached);
    distances_[Arc::kSource] = 0;
    std::vector<uint32_t> queue = {Arc::kSource};
    for (size_t i = 0; i < queue.size(); ++i) {
      for (const uint32_t number : leaving_[queue[i]]) {
        if (const Arc &arc = arcs_[number]; arc.capacity > 0 && distances_[arc.to] == kUnreached) {
          distances_[arc.to] = distances_[arc.from] + 1;
          queue.push_back(arc.to);
        }
      }
    }
  }

  void fillShortestPaths() {
    std::vector<uint32_t> tried(leaving_.size()); // How many of each node's arcs lead nowhere.
    std::vector<uint32_t> path;
    for (;;) {
      const uint32_t node = path.empty() ? Arc::kSource : arcs_[path.back()].to;
      if (node == Arc::kSink) {
        fill(path);
      } else if (tried[node] < leaving_[node].size()) {
        const uint32_t number = leaving_[node][tried[node]];
        if (arcs_[number].capacity > 0 && distances_[arcs_[number].to] == distances_[node] + 1)
          path.push_back(number);
        else
          ++tried[node];
      } else if (path.empty()) {
        return;
      } else {
        ++tried[arcs_[path.back()].from];
        path.pop_back();
      }
    }
  }

  /// Sends all that a path takes, and shortens it to before the first arc that is then full.
  void fill(std::vector<uint32_t> &path) {
    const auto narrowest =
        std::ranges::min_element(path, {}, [&](uint32_t arc) { return arcs_[arc].capacity; });
    const double flow = arcs_[*narrowest].capacity;
    for (const uint32_t arc : path) {
      arcs_[arc].capacity -= flow;
      arcs_[arc ^ 1].capacity += flow;
    }
    path.erase(narrowest, path.end());
  }

  std::vector<Arc> arcs_; // Each beside its reverse, with the capacity that is left.
  std::vector<std::vector<uint32_t>> leaving_;
  std::vector<uint32_t> distances_;
};

} // namespace

std::vector<bool> findMinimumCut(uint32_t nodes, std::span<const Arc> arcs) {
  return Network(nodes, arcs).cut();
}

} // namespace wavegate::emit
