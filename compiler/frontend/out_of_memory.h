// LLVM and GMP cannot recover from a failed allocation: they abort, or leave objects that crash in
// their destructors. So the compiler does not unwind from one. It abandons the work, whose memory
// then stays taken until the process ends.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>

namespace wavegate::frontend {

/// Runs `work`, and throws std::bad_alloc if that runs out of memory. No destructor of `work` runs
/// then, so it must hold no lock.
void runUntilOutOfMemory(llvm::function_ref<void()> work);

/// Calls runUntilOutOfMemory() on work that has a result.
template <typename Work>
auto unlessOutOfMemory(const Work &work) {
  std::optional<decltype(work())> result;
  runUntilOutOfMemory([&] { result.emplace(work()); });
  return std::move(result).value();
}

} // namespace wavegate::frontend
