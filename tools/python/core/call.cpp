#include "tools/python/core/call.h"

#include "compiler/large_stack.h"
#include "runtime/support/stopwatch.h"
#include "tools/report/outcome.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <system_error>
#include <thread>

namespace wavegate::python {
namespace {

struct Worker {
  std::shared_ptr<Call> call;
  std::thread thread;
};

struct Workers {
  std::mutex mutex;
  std::list<Worker> all;

  void joinEnded() {
    const std::lock_guard lock(mutex);
    all.remove_if([](Worker &worker) {
      if (worker.call->hasEnded())
        worker.thread.join();
      return !worker.thread.joinable();
    });
  }
};

/// Never destroyed, since some may outlive the interpreter. The child of a fork() has none.
Workers &workers() {
  static Workers *current = [] {
    pthread_atfork(nullptr, nullptr, [] { current = new Workers; });
    return new Workers;
  }();
  return *current;
}

/// In this thread and those that it starts. They are the interpreter's, and SIGPIPE is nobody's.
void blockSignals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV})
    sigdelset(&signals, fault);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

} // namespace

const char *kindOf(Fault fault) {
  return std::array{"input_error", "usage_error", "peer_error", "machine_error",
                    "security_error"}[static_cast<int>(fault) - 1];
}

std::shared_ptr<Call> Call::start(std::function<void(Call &)> work) {
  std::list<Worker> fresh(1);
  const auto call = fresh.front().call = std::make_shared<Call>();
  try {
    call->bell_ = Descriptor(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (!call->bell_)
      throw std::system_error(errno, std::generic_category());
    fresh.front().thread = std::thread(&Call::run, call.get(), std::move(work));
  } catch (const std::system_error &error) {
    call->post("machine_error", fmt::format("cannot start: {}", error.what()));
    call->hasEnded_ = true;
    return call;
  }
  const std::lock_guard lock(workers().mutex);
  workers().all.splice(workers().all.end(), fresh);
  return call;
}

void Call::stopAll() noexcept {
  constexpr double kGraceSeconds = 2;
  constexpr std::chrono::milliseconds kPause{5};
  const Stopwatch watch;
  std::list<Worker> &all = workers().all;
  // Those that were cancelled before have had their time.
  std::list<Worker> abandoned;
  for (auto next = all.begin(); next != all.end();)
    if (const auto worker = next++; !worker->call->stop_.request_stop())
      abandoned.splice(abandoned.end(), all, worker);
  for (; !all.empty() && watch.seconds() < kGraceSeconds; workers().joinEnded())
    std::this_thread::sleep_for(kPause);
  all.splice(all.end(), abandoned);
  workers().joinEnded();

  // The compiler cannot be stopped, and needs static objects. This handler precedes their end.
  if (!all.empty() || compiler::isLargeStackInUse())
    on_exit(
        [](int status, void *) {
          std::fflush(nullptr);
          _exit(status);
        },
        nullptr);
}

void Call::run(std::function<void(Call &)> work) noexcept {
  blockSignals();
  try {
    work(*this);
  } catch (const SourceError &error) {
    post("compile_error", report::formatJson(error.diagnostics()));
  } catch (...) {
    const Error error = asError(std::current_exception());
    post(kindOf(error.fault()), error.what());
  }
  work = nullptr;
  const std::lock_guard lock(mutex_);
  hasEnded_ = true;
  ring();
}

void Call::ring() const {
  if (bell_)
    eventfd_write(bell_.get(), 1);
}

void Call::post(std::string kind, std::string text) {
  const std::lock_guard lock(mutex_);
  events_.emplace_back(std::move(kind), std::move(text));
  ring();
}

void Call::setPlan(std::shared_ptr<const plan::Plan> plan) {
  const std::lock_guard lock(mutex_);
  plan_ = std::move(plan);
}

void Call::setProgress(uint64_t done, uint64_t total) {
  const std::lock_guard lock(mutex_);
  progress_ = {done, total};
}

storage::Standing Call::awaitAnswer() {
  std::unique_lock lock(mutex_);
  if (!answered_.wait(lock, token(), [&] { return answer_.has_value(); }))
    fail(Fault::Usage, "interrupted");
  if (const Fault *fault = std::get_if<Fault>(&*answer_))
    fail(*fault, "another rank failed");
  return std::get<storage::Standing>(*answer_);
}

void Call::answer(std::variant<storage::Standing, Fault> standingOrFault) {
  const std::lock_guard lock(mutex_);
  answer_ = std::move(standingOrFault);
  answered_.notify_one();
}

std::vector<Event> Call::takeEvents() {
  const std::lock_guard lock(mutex_);
  eventfd_t rings = 0;
  eventfd_read(bell_.get(), &rings);
  return std::exchange(events_, {});
}

std::optional<Progress> Call::progress() const {
  const std::lock_guard lock(mutex_);
  return progress_;
}

std::shared_ptr<const plan::Plan> Call::plan() const {
  const std::lock_guard lock(mutex_);
  return plan_;
}

bool Call::hasEnded() const {
  const std::lock_guard lock(mutex_);
  return hasEnded_;
}

void Call::close() {
  workers().joinEnded();
  const std::lock_guard lock(mutex_);
  bell_ = Descriptor();
}

} // namespace wavegate::python
