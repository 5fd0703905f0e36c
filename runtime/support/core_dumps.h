#pragma once

#include <sys/prctl.h>

namespace wavegate {

/// For the rest of this process, and in its forks. Whatever takes in a key or an input calls it.
/// RLIMIT_CORE would not do, since Linux ignores it where dumps go to a pipe.
inline void forbidCoreDumps() { prctl(PR_SET_DUMPABLE, 0); }

} // namespace wavegate
