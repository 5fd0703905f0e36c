#include "tools/wavegate/child.h"

#include "runtime/support/error.h"
#include "runtime/support/files.h"
#include "runtime/support/stopwatch.h"
#include "tools/wavegate/interruption.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cassert>
#include <cerrno>
#include <cstring>
#include <utility>
#include <vector>

namespace wavegate::command {
namespace {

/// The processes that have not been waited for; zero is a free place.
std::array<std::atomic<pid_t>, 2> living;

void replaceLiving(pid_t old, pid_t id) {
  auto *place = std::find(living.begin(), living.end(), old);
  assert(place != living.end());
  *place = id;
}

/// Keeps a stop signal waiting while `living` is out of date.
class SignalsHeld {
public:
  SignalsHeld() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int number : kStopSignals)
      sigaddset(&signals, number);
    pthread_sigmask(SIG_BLOCK, &signals, &before_);
  }
  SignalsHeld(const SignalsHeld &) = delete;
  SignalsHeld &operator=(const SignalsHeld &) = delete;
  ~SignalsHeld() { release(); }
  void release() const { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
  sigset_t before_{};
};

bool isRunning(pid_t id) {
  siginfo_t ended{};
  return id != 0 && waitid(P_PID, id, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
         ended.si_pid == 0;
}

/// Gives the processes time to wipe their secrets and remove their drafts. They stay to be reaped.
void stopProcesses(std::span<const pid_t> ids) noexcept {
  constexpr std::chrono::milliseconds kPause{2};
  for (const pid_t id : ids)
    if (id != 0 && kill(id, SIGTERM) == 0)
      kill(id, SIGCONT);
  for (auto left = DeferredStop::kGrace; left > 0 * kPause && std::ranges::any_of(ids, isRunning);
       left -= kPause)
    poll(nullptr, 0, kPause.count());
  for (const pid_t id : ids)
    if (id != 0)
      kill(id, SIGKILL);
}

/// Each text comes after its kind and its length, so that half of one is never taken for a whole.
constexpr char kNote = 'n';
constexpr char kMessage = 'm';
constexpr size_t kLengthDigits = 20;
constexpr size_t kHeadBytes = 1 + kLengthDigits;

[[noreturn]] void serve(const Child::Work &work, pid_t parent, int pipe,
                        const SignalsHeld &held) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent)
    _exit(1);
  for (std::atomic<pid_t> &sibling : living)
    sibling = 0;
  handleSignalsAsChild();
  held.release();
  const auto send = [pipe](char kind, std::string_view text) {
    writeAll(pipe, fmt::format("{}{:0{}}", kind, text.size(), kLengthDigits));
    writeAll(pipe, text);
  };
  send(kMessage, work([&](std::string_view note) { send(kNote, note); }));
  close(pipe);
  _exit(0);
}

} // namespace

Child::Child(const Work &work, Note hear) : hear_(std::move(hear)) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0)
    fail(Fault::Machine, "cannot make a pipe: {}", std::strerror(errno));
  const SignalsHeld held;
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ == 0)
    serve(work, parent, ends[1], held);
  const int cause = errno;
  close(ends[1]);
  pipe_ = ends[0];
  if (id_ < 0) {
    close(pipe_);
    fail(Fault::Machine, "cannot start a process: {}", std::strerror(cause));
  }
  replaceLiving(0, id_);
}

Child::~Child() {
  close(pipe_);
  if (id_ == 0)
    return;
  if (!message())
    stopProcesses({&id_, 1});
  reap();
}

Child *Child::waitForAny(std::span<Child *const> children, std::optional<double> seconds) {
  std::vector<pollfd> pipes;
  for (const Child *child : children)
    pipes.push_back({.fd = child->pipe_, .events = POLLIN});
  const Stopwatch watch;
  while (true) {
    const int wait = seconds ? std::max<int>(0, 1000 * (*seconds - watch.seconds())) : -1;
    const int ready = poll(pipes.data(), pipes.size(), wait);
    if (ready == 0)
      return nullptr;
    if (ready < 0 && errno != EINTR)
      fail(Fault::Machine, "cannot wait for a process: {}", std::strerror(errno));
    for (size_t i = 0; ready > 0 && i < pipes.size(); ++i)
      if (pipes[i].revents != 0 && !children[i]->readMore())
        return children[i];
  }
}

std::string Child::causeOfDeath() {
  const int status = reap();
  if (WIFSIGNALED(status))
    return fmt::format("was ended by signal {} ({})", WTERMSIG(status),
                       strsignal(WTERMSIG(status)));
  return fmt::format("ended early, with status {}", WEXITSTATUS(status));
}

void Child::endAll() noexcept {
  const std::array<pid_t, 2> ids{living[0], living[1]};
  stopProcesses(ids);
  for (const pid_t id : ids)
    if (id != 0)
      waitpid(id, nullptr, 0);
}

bool Child::readMore() {
  std::array<char, 1 << 16> bytes;
  const ssize_t count = read(pipe_, bytes.data(), bytes.size());
  if (count <= 0)
    return count < 0 && errno == EINTR;
  received_.append(bytes.data(), count);
  while (received_.size() >= kHeadBytes) {
    const size_t length = std::stoull(received_.substr(1, kLengthDigits));
    if (received_.size() - kHeadBytes < length)
      break;
    if (received_.front() == kNote)
      hear_(std::string_view(received_).substr(kHeadBytes, length));
    else
      message_ = received_.substr(kHeadBytes, length);
    received_.erase(0, kHeadBytes + length);
  }
  return true;
}

int Child::reap() {
  const SignalsHeld held;
  int status = 0;
  waitpid(id_, &status, 0);
  replaceLiving(std::exchange(id_, 0), 0);
  return status;
}

} // namespace wavegate::command
