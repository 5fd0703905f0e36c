#pragma once

#include <functional>

namespace wavegate::driver {

/// Runs `work` on a stack that holds the deepest program the front end accepts, whatever the
/// caller's stack is. Waits for it, passes on what it throws, and leaves no thread behind.
void onLargeStack(const std::function<void()> &work);

} // namespace wavegate::driver
