#include "runtime/device/cpu/thread_pool.h"

#include "runtime/support/error.h"
#include "runtime/support/secret.h"

#include <algorithm>

namespace wavegate::device::cpu {
namespace {

constexpr uint32_t kOpen = 1U << 31;

/// About the time of one bundle, which is how long the threads of a step end apart.
constexpr std::chrono::microseconds kSpinTime{30};

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

} // namespace

void ThreadPool::Event::post() {
  if (state_.exchange(State::Posted) != State::Sleeping)
    return;
  // Once the lock has been free, the sleeper is either waiting or has seen the post.
  mutex_.lock();
  mutex_.unlock();
  wakeUp_.notify_one();
}

void ThreadPool::Event::wait() {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  while (state_ != State::Posted && std::chrono::steady_clock::now() < deadline)
    relax();
  if (State clear = State::Clear; state_.compare_exchange_strong(clear, State::Sleeping)) {
    std::unique_lock lock(mutex_);
    wakeUp_.wait(lock, [&] { return state_ == State::Posted; });
  }
  state_.exchange(State::Clear);
}

ThreadPool::ThreadPool(unsigned size) : members_(size) {
  try {
    for (unsigned thread = 1; thread < size; ++thread)
      members_[thread].thread = std::thread([this, thread] { serve(thread); });
  } catch (const std::exception &error) {
    stop();
    fail(Fault::Machine, "cannot start {} threads: {}", size, error.what());
  }
}

void ThreadPool::stop() {
  stopping_ = true;
  for (Member &member : members_)
    member.called.post();
  for (Member &member : members_)
    if (member.thread.joinable())
      member.thread.join();
}

void ThreadPool::run(uint32_t count, unsigned threads, const Task &task) {
  threads = std::min({threads, size(), count});
  if (threads <= 1) {
    for (uint32_t item = 0; item < count; ++item)
      task(0, item);
    return;
  }
  task_ = &task;
  parts_ = threads;
  for (uint64_t part = 0; part < parts_; ++part) {
    members_[part].nextItem.store(count * part / parts_, std::memory_order_relaxed);
    members_[part].endItem = count * (part + 1) / parts_;
  }
  inside_ = kOpen;
  for (unsigned thread = 1; thread < threads; ++thread)
    members_[thread].called.post();
  work(0);
  if (inside_.fetch_sub(kOpen) != kOpen)
    lastLeft_.wait();
}

void ThreadPool::serve(unsigned thread) {
  const StackWiper wiper;
  while (true) {
    members_[thread].called.wait();
    if (stopping_)
      return;
    if (!enterStep())
      continue;
    work(thread);
    if (inside_.fetch_sub(1) == 1)
      lastLeft_.post();
  }
}

bool ThreadPool::enterStep() {
  uint32_t inside = inside_;
  while ((inside & kOpen) != 0)
    if (inside_.compare_exchange_weak(inside, inside + 1))
      return true;
  return false;
}

void ThreadPool::work(unsigned thread) {
  for (unsigned turn = 0; turn < parts_; ++turn) {
    Member &part = members_[(thread + turn) % parts_];
    // Reading first leaves the cache line of a finished part where it is.
    while (part.nextItem.load(std::memory_order_relaxed) < part.endItem)
      if (const uint64_t item = part.nextItem++; item < part.endItem)
        (*task_)(thread, item);
  }
}

} // namespace wavegate::device::cpu
