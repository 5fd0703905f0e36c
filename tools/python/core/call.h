// Work runs on threads that never touch Python, and Python waits on a descriptor. So no call holds
// the GIL for long, Ctrl-C is Python's own, and an interpreter may end whatever the work is doing.
#pragma once

#include "runtime/plan/plan.h"
#include "runtime/storage/result_file.h"
#include "runtime/support/descriptor.h"
#include "runtime/support/error.h"

#include <condition_variable>
#include <functional>
#include <stop_token>
#include <variant>

namespace wavegate::python {

/// A kind, and its text. wavegate/_calls.py knows the kinds.
using Event = std::pair<std::string, std::string>;
/// Table bytes done, and their total.
using Progress = std::pair<uint64_t, uint64_t>;

/// The kind of the event that tells of such a fault.
[[nodiscard]] const char *kindOf(Fault fault);

/// One piece of work, as it and Python see each other. Any thread may use it.
class Call {
public:
  /// Its last event is a failure, named for the fault, if `work` throws.
  [[nodiscard]] static std::shared_ptr<Call> start(std::function<void(Call &)> work);
  /// For the end of the interpreter: stops all calls, and keeps the process from being taken apart
  /// under one that will not stop.
  static void stopAll() noexcept;

  // For the work.
  void post(std::string kind, std::string text);
  void setPlan(std::shared_ptr<const plan::Plan> plan);
  [[nodiscard]] std::stop_token token() const { return stop_.get_token(); }
  void setProgress(uint64_t done, uint64_t total);
  /// Fails if the answer is a fault, or the call is cancelled.
  [[nodiscard]] storage::Standing awaitAnswer();

  // For Python. None of these waits.
  void answer(std::variant<storage::Standing, Fault> standingOrFault);
  /// Readable while there are events to take, and once more at the end.
  [[nodiscard]] int descriptor() const { return bell_.get(); }
  [[nodiscard]] std::vector<Event> takeEvents();
  [[nodiscard]] std::optional<Progress> progress() const;
  [[nodiscard]] std::shared_ptr<const plan::Plan> plan() const;
  [[nodiscard]] bool hasEnded() const;
  void cancel() { stop_.request_stop(); }
  /// Frees the descriptor, and the thread if the work has ended.
  void close();

private:
  void run(std::function<void(Call &)> work) noexcept;
  void ring() const;

  mutable std::mutex mutex_;
  Descriptor bell_;
  std::stop_source stop_;
  std::vector<Event> events_;
  std::optional<Progress> progress_;
  std::shared_ptr<const plan::Plan> plan_;
  std::optional<std::variant<storage::Standing, Fault>> answer_;
  std::condition_variable_any answered_;
  bool hasEnded_ = false;
};

} // namespace wavegate::python
