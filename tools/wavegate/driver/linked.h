// What a party does between its greeting and its run.
#pragma once

#include "runtime/protocol/handshake.h"
#include "runtime/support/memory.h"
#include "tools/wavegate/driver/source.h"

#include <future>
#include <thread>

namespace wavegate::driver {

/// Adds the sizes that the peer has set. Fails, and tells the peer, if it overrides a constant:
/// that would change what is computed.
void adoptPeerSizes(transport::Link &link, const protocol::Meeting &meeting, const Source &source,
                    Sizes &sizes);

/// Returns what `work` does. If the link fails or memory runs short meanwhile, `work` is left to
/// finish on its own thread, so it must own all that it uses.
template <typename Work>
auto whileLinked(const transport::Link &link, Work work) {
  constexpr std::chrono::milliseconds kPause{50};
  // A peer that has met an error in the program is usually just ahead of this side.
  constexpr std::chrono::milliseconds kTimeToMeetItToo{1000};
  std::packaged_task<std::invoke_result_t<Work>()> task(std::move(work));
  auto result = task.get_future();
  std::thread thread(std::move(task));
  try {
    for (MemoryWatch memory; result.wait_for(kPause) != std::future_status::ready; memory.check())
      link.check();
  } catch (const Error &error) {
    if (error.fault() == Fault::Machine ||
        result.wait_for(kTimeToMeetItToo) != std::future_status::ready) {
      thread.detach();
      throw;
    }
  }
  thread.join();
  return result.get();
}

} // namespace wavegate::driver
