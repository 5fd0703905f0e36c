#pragma once

#include <chrono>

namespace wavegate {

class Stopwatch {
public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }
  /// Reads the watch and starts it again.
  double lap() {
    const double elapsed = seconds();
    start_ = Clock::now();
    return elapsed;
  }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Adds the time until its destruction to a number of seconds.
class ScopedTimer {
public:
  explicit ScopedTimer(double &seconds) : seconds_(seconds) {}
  ScopedTimer(const ScopedTimer &) = delete;
  ScopedTimer &operator=(const ScopedTimer &) = delete;
  ~ScopedTimer() { seconds_ += watch_.seconds(); }

private:
  double &seconds_;
  Stopwatch watch_;
};

} // namespace wavegate
