#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace wavegate {

/// Where a failure lies. The values are the command's exit statuses. Test is a test of active
/// security that failed or was left open, now or earlier.
enum class Fault { Input = 1, Usage = 2, Peer = 3, Machine = 4, Test = 5 };

/// A failure that a user can act on: the message gives its place and cause, and never a secret.
/// Any other exception is a bug in Wavegate, or std::bad_alloc.
class Error : public std::runtime_error {
public:
  Error(Fault fault, const std::string &message) : std::runtime_error(message), fault_(fault) {}
  [[nodiscard]] Fault fault() const { return fault_; }

private:
  Fault fault_;
};

template <typename... Args>
[[noreturn]] void fail(Fault fault, fmt::format_string<Args...> format, Args &&...args) {
  throw Error(fault, fmt::format(format, std::forward<Args>(args)...));
}

} // namespace wavegate
