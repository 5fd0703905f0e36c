// How signals end the command.
#pragma once

#include <array>
#include <chrono>
#include <csignal>
#include <stop_token>
#include <thread>

namespace wavegate::command {

/// The signals by which a user stops the command.
inline constexpr std::array<int, 3> kStopSignals{SIGINT, SIGTERM, SIGHUP};

/// Turns a closed pipe or a file size limit into a failed write. Makes a stop signal end every
/// Child, print one line, and then end this process by the same signal.
void handleSignals();
/// Handles signals in a Child, which leaves the printing of the line to its parent.
void handleSignalsAsChild();

/// While one of these lives, a stop signal waits for its destruction, so that secrets are wiped
/// and no file is left half written. A second Ctrl-C does not wait. For the main thread.
class DeferredStop {
public:
  enum class Work {
    Finishes,    ///< However long that takes.
    IsCancelled, ///< Through token(), and then has kGrace to unwind. It starts a thread.
  };
  static constexpr std::chrono::milliseconds kGrace{2000};

  explicit DeferredStop(Work work);
  DeferredStop(const DeferredStop &) = delete;
  DeferredStop &operator=(const DeferredStop &) = delete;
  ~DeferredStop();

  [[nodiscard]] std::stop_token token() const { return cancel_.get_token(); }

private:
  std::stop_source cancel_;
  std::thread watcher_;
};

} // namespace wavegate::command
