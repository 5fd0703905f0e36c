#pragma once

#include "runtime/support/secret.h"

#include <cstdint>
#include <functional>
#include <span>

namespace wavegate::frontend {
struct Program;
} // namespace wavegate::frontend

namespace wavegate::interpreter {

struct ComputedGrid;
/// Is shown each grid once it is whole.
using GridObserver = std::function<void(const ComputedGrid &)>;

struct Outputs {
  SecretBits alice;
  SecretBits bob;
};

/// Runs a checked program in the clear, straight from its tree. This is the oracle that the
/// compiler is tested against, so it is plain rather than fast, shares no arithmetic with the
/// compiler, and does not wipe what it computes.
///
/// `sizes` has a value for each of Program::sizes. Arrays in the inputs and outputs have their
/// lengths at those sizes, not their capacities. Fails with Fault::Input if the sizes or inputs do
/// not fit the program, or if this run meets a cycle in a grid, a slot's read outside one, or a
/// position with no slot.
[[nodiscard]] Outputs interpret(const frontend::Program &program, std::span<const int64_t> sizes,
                                const SecretBits &alice, const SecretBits &bob,
                                const GridObserver &observe = {});

} // namespace wavegate::interpreter
