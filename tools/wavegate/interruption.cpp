#include "tools/wavegate/interruption.h"

#include "tools/wavegate/child.h"
#include "tools/wavegate/console.h"

#include <poll.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>

namespace wavegate::command {
namespace {

std::atomic<int> deferrals;
std::atomic<int> waitingSignal; ///< Or zero.
std::atomic_flag isEnding;
bool isChild = false;
sem_t watcherCall;

/// Returns only if another call has come first.
void endBy(int number) {
  if (isEnding.test_and_set())
    return;
  Child::endAll();
  // Nobody may be reading.
  if (pollfd errors{STDERR_FILENO, POLLOUT, 0}; !isChild && poll(&errors, 1, 0) > 0)
    printDiagnostic("wavegate: interrupted\n");
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, number);
  std::signal(number, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::raise(number);
  _exit(128 + number); // The first process of a container cannot be ended by its own signal.
}

void onStopSignal(int number) {
  const int cause = errno;
  int none = 0;
  // Other signals often come twice, to the process and to its group.
  const bool insists = !waitingSignal.compare_exchange_strong(none, number) && number == SIGINT;
  if (deferrals == 0 || insists)
    endBy(number);
  sem_post(&watcherCall);
  errno = cause;
}

} // namespace

void handleSignals() {
  sem_init(&watcherCall, 0, 0);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // If it were inherited as ignored, a Child's status would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  for (const int number : kStopSignals)
    if (std::signal(number, SIG_IGN) != SIG_IGN) // As under nohup.
      std::signal(number, onStopSignal);
}

void handleSignalsAsChild() {
  isChild = true;
  // A terminal signals the whole group, but a child waits to hear from its parent.
  for (const int number : kStopSignals)
    std::signal(number, number == SIGTERM ? onStopSignal : SIG_IGN);
}

DeferredStop::DeferredStop(Work work) {
  if (work == Work::IsCancelled)
    watcher_ = std::thread([this] {
      while (sem_wait(&watcherCall) != 0) {
      }
      if (waitingSignal == 0)
        return;
      cancel_.request_stop();
      std::this_thread::sleep_for(kGrace);
      endBy(waitingSignal);
    });
  ++deferrals;
}

DeferredStop::~DeferredStop() {
  if (--deferrals == 0 && waitingSignal != 0)
    endBy(waitingSignal);
  if (!watcher_.joinable())
    return;
  sem_post(&watcherCall);
  watcher_.join();
}

} // namespace wavegate::command
