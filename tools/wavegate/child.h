#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <span>
#include <string>

namespace wavegate::command {

/// A forked process that sends notes, and then one message, back over a pipe. It never outlives
/// this object or its parent. The parent must have no other thread, and at most two of these.
class Child {
public:
  using Note = std::function<void(std::string_view)>;
  using Work = std::function<std::string(const Note &send)>;

  /// Runs `work` in the new process; it must not throw. `hear` gets each note that it sends, within
  /// waitForAny(). Fails with Fault::Machine.
  Child(const Work &work, Note hear);
  Child(const Child &) = delete;
  Child &operator=(const Child &) = delete;
  ~Child();

  /// Waits until one of `children` has finished, or for `seconds` if given. Returns it, or null.
  [[nodiscard]] static Child *waitForAny(std::span<Child *const> children,
                                         std::optional<double> seconds = {});

  /// Of a finished child: what `work` returned, or nothing if the process died first.
  [[nodiscard]] std::optional<std::string> message() const { return message_; }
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
  Note hear_;
  std::string received_;
  std::optional<std::string> message_;
};

} // namespace wavegate::command
