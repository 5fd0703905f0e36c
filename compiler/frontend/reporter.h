#pragma once

#include "compiler/frontend/ast.h"
#include "compiler/frontend/messages.h"
#include "runtime/support/option_names.h"

namespace wavegate::frontend {

/// Abandons the statement or declaration at hand, once its error is reported. A name whose
/// declaration was abandoned throws this with no report, so that one mistake gives one error.
struct Rejected {};

/// Reports the entries of messages.h.
class Reporter {
public:
  explicit Reporter(Diagnostics &diagnostics, bool fairplay = false)
      : diagnostics_(diagnostics), fairplay_(fairplay) {}

  /// An error for what has a surprising meaning in Fairplay, unless that meaning was asked for.
  template <typename... Args>
  void unlessFairplay(SourceRange range, const Message &message, const Args &...args) {
    if (!fairplay_)
      report(range, message, fmt::make_format_args(args...),
             fmt::format(messages::kOrFairplay, option("fairplay", "true")));
  }
  template <typename... Args>
  Diagnostics &error(SourceRange range, const Message &message, const Args &...args) {
    return report(range, message, fmt::make_format_args(args...));
  }
  template <typename... Args>
  [[noreturn]] void reject(SourceRange range, const Message &message, const Args &...args) {
    error(range, message, args...);
    throw Rejected{};
  }
  /// Rejects `name`, and suggests the one of `known` that it may be a slip for.
  [[noreturn]] void rejectUnknown(const Name &name, std::string_view what,
                                  std::span<const std::string> known);
  void redefined(const Name &name, SourceRange earlier,
                 const Message &message = messages::kRedefined);
  /// Adds that suggestion to the last error.
  void suggest(std::string_view name, std::span<const std::string> known);

  /// The source of `range`, on one line and cut short, to quote in a message.
  [[nodiscard]] std::string quote(SourceRange range) const;

  /// Until the matching leaveInstance(), each report ends with a note at `call`.
  void enterInstance(Name call) { calls_.push_back(std::move(call)); }
  void leaveInstance() { calls_.pop_back(); }

private:
  Diagnostics &report(SourceRange range, const Message &message, fmt::format_args args,
                      const std::string &otherRemedy = {});

  Diagnostics &diagnostics_;
  bool fairplay_;
  std::vector<Name> calls_;
};

/// Runs `work`, and tells whether it ended without being Rejected.
template <typename Work>
bool attempt(const Work &work) {
  try {
    work();
    return true;
  } catch (const Rejected &) {
    return false;
  }
}

/// Counts levels of nesting for as long as it lives, and rejects more than kMaxDepth.
class Nesting {
public:
  Nesting(unsigned &depth, size_t levels, SourceRange range, Reporter &reporter)
      : depth_(depth), before_(depth) {
    if (depth + levels > kMaxDepth)
      reporter.reject(range, messages::kTooDeep, kMaxDepth);
    depth += levels;
  }
  Nesting(const Nesting &) = delete;
  Nesting &operator=(const Nesting &) = delete;
  ~Nesting() { depth_ = before_; }

private:
  unsigned &depth_;
  unsigned before_;
};

} // namespace wavegate::frontend
