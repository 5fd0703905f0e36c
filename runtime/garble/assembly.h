#pragma once

#include "runtime/garble/class_code.h"

namespace wavegate::garble {

/// The part of a garbled job that does not depend on the sizes: the code of a plan's joint stages.
struct Assembly {
  Assembly(const plan::Plan &source, const Scheme &chosen);

  const plan::Plan &plan;
  Scheme scheme;
  Code code;
  std::vector<std::vector<ClassCode>> classes; ///< By stage and class.
  /// The stages with a large circuit. It runs one slot at a time, so tiles would gain nothing.
  std::set<size_t> largeStages;
  ChunkCapacity capacity;
};

} // namespace wavegate::garble
