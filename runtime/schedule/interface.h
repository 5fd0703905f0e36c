// Where the bits that enter and leave a layout lie, in label memory and among a party's bits.
#pragma once

#include "runtime/plan/party.h"
#include "runtime/schedule/operand.h"

#include <functional>

namespace wavegate::schedule {

struct Layout;

/// One scalar of an input, of an output, or of what a party derives.
struct Scalar {
  uint64_t firstBit; ///< Among the party's outputs, or its input and then what it derives.
  uint32_t bits;
  int64_t address; ///< Of bit 0, or kNoAddress if it has no labels.
  uint32_t bitStride;
};

using VisitScalar = std::function<void(const Scalar &)>;

/// These go in the order of the bits. The first visits all of an input, whether or not it enters.
void forEachInput(const Layout &layout, plan::Party party, const VisitScalar &visit);
void forEachEntry(const Layout &layout, plan::Party party, const VisitScalar &visit);
void forEachOutput(const Layout &layout, plan::Party party, const VisitScalar &visit);
/// What leaves the layout of a party's own work.
void forEachDerived(const Layout &layout, plan::Party party, const VisitScalar &visit);

} // namespace wavegate::schedule
