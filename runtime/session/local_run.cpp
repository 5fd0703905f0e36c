#include "runtime/session/local_run.h"

#include <mutex>
#include <thread>

namespace wavegate::session {

size_t rootCause(std::span<const Fault> faults) {
  const auto own = std::ranges::find_if(faults, [](Fault fault) { return fault != Fault::Peer; });
  return own == faults.end() ? 0 : own - faults.begin();
}

std::vector<Ending> playOnThreads(const Play &play, const Deliver &deliver,
                                  const std::stop_token &cancel) {
  std::stop_source stop;
  const std::stop_callback onCancel(cancel, [&] { stop.request_stop(); });
  std::mutex mutex;
  std::vector<Ending> endings;
  const auto playAs = [&](plan::Party party) {
    Ending ending = play(party, deliver, [&] { return stop.get_token(); });
    const std::lock_guard lock(mutex);
    ending.failedToGreet &= !cancel.stop_requested();
    if (endings.emplace_back(std::move(ending)).failure)
      stop.request_stop();
  };
  std::jthread alice(playAs, plan::Party::Alice);
  playAs(plan::Party::Bob);
  alice.join();
  return endings;
}

void throwRootCause(std::vector<Ending> &endings) {
  std::vector<const Ending *> failed;
  std::vector<Fault> faults;
  for (const Ending &ending : endings)
    if (ending.failure)
      faults.push_back(asError(failed.emplace_back(&ending)->failure).fault());
  if (failed.empty())
    return;
  const size_t cause = rootCause(faults);
  // With one program and one set of options, only the inputs can set the greetings at odds.
  if (faults[cause] == Fault::Peer && failed.size() == 2 && failed[0]->failedToGreet &&
      failed[1]->failedToGreet)
    throw Error(Fault::Input, asError(failed[cause]->failure).what());
  std::rethrow_exception(failed[cause]->failure);
}

} // namespace wavegate::session
