#pragma once

#include <csignal>
#include <list>
#include <mutex>
#include <vector>

namespace wavegate::test {

/// While one exists, each new thread takes a signal as it ends, which saves its registers where
/// nothing overwrites them. Otherwise only chance would show what a thread leaves in them.
class RegisterSpills {
public:
  RegisterSpills();
  RegisterSpills(const RegisterSpills &) = delete;
  RegisterSpills &operator=(const RegisterSpills &) = delete;
  ~RegisterSpills();

  void spillThisThread() { spillTo(newStack()); }
  /// Only while no other thread runs.
  void clear() { stacks_.clear(); }

  [[nodiscard]] stack_t newStack();
  static void spillTo(const stack_t &stack);

private:
  std::mutex mutex_;
  std::list<std::vector<char>> stacks_;
};

} // namespace wavegate::test
