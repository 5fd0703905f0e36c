#pragma once

#include "runtime/transport/link.h"

#include <condition_variable>
#include <deque>
#include <thread>

namespace wavegate::mix {

/// A queue between two threads of one party. Its waits fail when the link does.
template <typename T>
class Mailbox {
public:
  /// push() waits while the weights of what it holds add up to more than `mostWeight`.
  explicit Mailbox(const transport::Link &link, uint64_t mostWeight = 0)
      : link_(link), mostWeight_(mostWeight) {}

  void push(T item, uint64_t weight = 0) {
    std::unique_lock lock(mutex_);
    await(lock, [&] { return weight_ <= mostWeight_; });
    items_.emplace_back(std::move(item), weight);
    weight_ += weight;
    changed_.notify_all();
  }

  T pop() {
    std::unique_lock lock(mutex_);
    await(lock, [&] { return !items_.empty(); });
    T first = std::move(items_.front().first);
    weight_ -= items_.front().second;
    items_.pop_front();
    changed_.notify_all();
    return first;
  }

private:
  template <typename IsReady>
  void await(std::unique_lock<std::mutex> &lock, const IsReady &isReady) {
    if (!changed_.wait(lock, link_.failure(), isReady))
      link_.check();
  }

  const transport::Link &link_;
  const uint64_t mostWeight_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::pair<T, uint64_t>> items_;
  uint64_t weight_ = 0;
};

/// A thread whose failure is the link's. If it is destroyed before join(), the link gives up, which
/// ends the thread's waits.
class LinkedThread {
public:
  LinkedThread(transport::Link &link, std::function<void()> work)
      : link_(link), thread_([&link, work = std::move(work)] {
          const StackWiper wiper;
          try {
            work();
          } catch (...) {
            link.giveUp(std::current_exception());
          }
        }) {}
  ~LinkedThread() {
    if (thread_.joinable())
      link_.giveUp(transport::Reason::Internal);
  }

  void join() {
    thread_.join();
    link_.check();
  }

private:
  transport::Link &link_;
  std::jthread thread_;
};

} // namespace wavegate::mix
