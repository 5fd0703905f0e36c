#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <span>
#include <string>

namespace wavegate::command {

/// A forked process that sends one message back over a pipe. It never outlives this object or its
/// parent. The parent must have no other thread, and at most two of these.
class Child {
public:
  /// Runs `work` in the new process; it must not throw. Fails with Fault::Machine.
  explicit Child(const std::function<std::string()> &work);
  Child(const Child &) = delete;
  Child &operator=(const Child &) = delete;
  ~Child();

  /// Waits until one of `children` has finished, or for `seconds` if given. Returns it, or null.
  [[nodiscard]] static Child *waitForAny(std::span<Child *const> children,
                                         std::optional<double> seconds = {});

  /// Of a finished child: what `work` returned, or nothing if the process died first.
  [[nodiscard]] std::optional<std::string> message() const;
  /// Of a finished child without a message, such as "was ended by signal 9 (Killed)".
  [[nodiscard]] std::string causeOfDeath();

  /// Ends every child and waits for it. Safe in a signal handler.
  static void endAll() noexcept;

private:
  /// Reads what has arrived, and returns false once the pipe is closed.
  bool readMore();
  int reap();

  pid_t id_ = 0;
  int pipe_ = -1;
  std::string received_;
};

} // namespace wavegate::command
