#include "runtime/schedule/frame.h"

#include <algorithm>
#include <cstdlib>
#include <tuple>

namespace wavegate::schedule {
namespace {

using plan::Affine;

struct Axis {
  Affine coordinate;  // Over the indices.
  Affine direction;   // Its coefficients are the stride of each index.
  int64_t slices = 0; // How many slices one move along it crosses.
  int64_t length = 1;
};

/// Euclid's algorithm on the axes, until only one crosses slices. That one is returned.
std::vector<Axis>::iterator isolateTime(std::vector<Axis> &axes) {
  // Of equals, the longest becomes time, which leaves the smallest frontier.
  const auto rank = [](const Axis &axis) {
    return std::tuple(axis.slices == 0, std::abs(axis.slices), -axis.length);
  };
  for (;;) {
    const auto pivot = std::ranges::min_element(axes, {}, rank);
    if (pivot == axes.end() || pivot->slices == 0)
      return axes.end();
    bool alone = true;
    for (Axis &axis : axes) {
      if (&axis == &*pivot)
        continue;
      const int64_t factor = axis.slices / pivot->slices;
      axis.direction = axis.direction - pivot->direction * factor;
      axis.slices -= pivot->slices * factor;
      pivot->coordinate = pivot->coordinate + axis.coordinate * factor;
      alone &= axis.slices == 0;
    }
    if (alone)
      return pivot;
  }
}

} // namespace

Frame makeFrame(std::span<const int64_t> schedule, std::span<const plan::Interval> domain,
                bool serial) {
  std::vector<Axis> axes;
  axes.reserve(domain.size());
  for (size_t i = 0; i < domain.size(); ++i)
    axes.push_back({Affine::variable(i), Affine::variable(i), schedule[i], domain[i].count()});

  Axis time;
  if (const auto found = isolateTime(axes); found != axes.end()) {
    time = {found->coordinate * found->slices, found->direction * found->slices};
    axes.erase(found);
  }
  std::ranges::sort(axes.begin(), axes.end() - serial, {},
                    [](const Axis &axis) { return std::tie(axis.length, axis.direction); });
  std::ranges::rotate(axes, axes.end() - serial);
  axes.insert(axes.begin(), time);
  axes.resize(std::max<size_t>(axes.size(), serial ? 3 : 2));

  Frame frame;
  frame.indices.resize(domain.size());
  for (size_t k = 0; k < axes.size(); ++k) {
    frame.coordinates.push_back(axes[k].coordinate);
    frame.box.push_back(axes[k].coordinate.range(domain));
    for (size_t i = 0; i < domain.size(); ++i)
      frame.indices[i] = frame.indices[i] + Affine::variable(k) * axes[k].direction.coefficient(i);
  }
  return frame;
}

} // namespace wavegate::schedule
