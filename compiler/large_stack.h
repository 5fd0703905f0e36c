#pragma once

#include <functional>

namespace wavegate::compiler {

/// Runs `work` on a stack that holds the deepest program the front end accepts, whatever the
/// caller's stack is. Waits for it, passes on what it throws, and leaves no thread behind.
void onLargeStack(const std::function<void()> &work);

/// Whether any such work is under way, such as that of a compiler whose peer has left.
[[nodiscard]] bool isLargeStackInUse();

} // namespace wavegate::compiler
