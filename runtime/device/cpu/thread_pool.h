#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace wavegate::device::cpu {

/// Lasting threads that divide up many short steps of work. Other threads compete for the same
/// cores, so a step never waits for a helper that has not begun: the rest take its part.
class ThreadPool {
public:
  /// Does one item. `thread` is below size(), and no two calls at once have the same. It must not
  /// throw.
  using Task = std::function<void(unsigned thread, uint32_t item)>;

  /// `size` counts the calling thread. Fails with Fault::Machine if a thread cannot start.
  explicit ThreadPool(unsigned size);
  ThreadPool(const ThreadPool &) = delete;
  ThreadPool &operator=(const ThreadPool &) = delete;
  ~ThreadPool() { stop(); }

  [[nodiscard]] unsigned size() const { return members_.size(); }

  /// Does each item below `count` once, and returns when all are done. It calls on `threads`
  /// threads, counting this one, or on size() if that is less. One thread at a time may call it.
  void run(uint32_t count, unsigned threads, const Task &task);

private:
  /// A signal to one thread, which spins for a moment and then sleeps. Posts do not add up.
  class Event {
  public:
    void post();
    void wait();

  private:
    enum class State { Clear, Posted, Sleeping };
    std::atomic<State> state_ = State::Clear;
    std::mutex mutex_;
    std::condition_variable wakeUp_;
  };

  /// Each thread starts on the same part of every step, whose labels are still in its cache.
  struct Member {
    alignas(64) std::atomic<uint64_t> nextItem = 0;
    uint64_t endItem = 0;
    alignas(64) Event called;
    std::thread thread;
  };

  void serve(unsigned thread);
  bool enterStep();
  void work(unsigned thread);
  void stop();

  std::vector<Member> members_;
  std::atomic<bool> stopping_ = false;
  const Task *task_ = nullptr;
  unsigned parts_ = 0;
  /// The helpers inside the step, plus kOpen while more may enter.
  alignas(64) std::atomic<uint32_t> inside_ = 0;
  Event lastLeft_;
};

} // namespace wavegate::device::cpu
