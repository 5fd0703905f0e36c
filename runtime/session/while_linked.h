#pragma once

#include "runtime/support/machine.h"
#include "runtime/transport/link.h"

#include <future>
#include <thread>

namespace wavegate::session {

/// Returns what `work` does. If the link fails or memory runs short meanwhile, `work` is asked to
/// stop and is left to end on its own thread, so it must own all that it uses.
template <typename Work>
auto whileLinked(const transport::Link &link, Work work) {
  constexpr std::chrono::milliseconds kPause{50};
  // A peer that has met an error in the program is usually just ahead of this side.
  constexpr std::chrono::milliseconds kTimeToMeetItToo{1000};
  std::packaged_task<std::invoke_result_t<Work, std::stop_token>(std::stop_token)> task(
      std::move(work));
  auto result = task.get_future();
  std::jthread thread(std::move(task));
  try {
    for (MemoryWatch memory; result.wait_for(kPause) != std::future_status::ready; memory.check())
      link.check();
  } catch (const Error &error) {
    if (error.fault() == Fault::Machine ||
        result.wait_for(kTimeToMeetItToo) != std::future_status::ready) {
      thread.request_stop();
      thread.detach();
      throw;
    }
  }
  return result.get();
}

} // namespace wavegate::session
