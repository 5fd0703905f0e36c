#include "runtime/device/cpu/thread_pool.h"

#include <gtest/gtest.h>

#include <random>

namespace wavegate::device::cpu {
namespace {

TEST(ThreadPool, DoesEachItemOnceBeforeItReturns) {
  ThreadPool pool(5);
  std::mt19937 random(1);
  for (int step = 0; step < 5000; ++step) {
    std::vector<int> done(random() % 40);
    const bool isSlow = step % 50 == 0;
    pool.run(done.size(), random() % 7, [&](unsigned /*thread*/, uint32_t item) {
      // Long enough for waiting threads to fall asleep.
      if (isSlow)
        std::this_thread::sleep_for(std::chrono::microseconds(100));
      ++done[item];
    });
    ASSERT_EQ(done, std::vector<int>(done.size(), 1));
  }
}

TEST(ThreadPool, RunsItemsAtOnceOnDistinctThreads) {
  ThreadPool pool(3);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  std::atomic<unsigned> seen = 0;
  pool.run(3, 3, [&](unsigned thread, uint32_t /*item*/) {
    seen |= 1U << thread;
    while (seen != 7 && std::chrono::steady_clock::now() < deadline)
      std::this_thread::yield();
  });
  EXPECT_EQ(seen, 7U);
}

} // namespace
} // namespace wavegate::device::cpu
