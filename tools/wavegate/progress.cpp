#include "tools/wavegate/progress.h"

#include "runtime/support/units.h"
#include "tools/wavegate/console.h"

#include <fmt/core.h>

#include <algorithm>

namespace wavegate::command {
namespace {

constexpr double kRedrawSeconds = 0.1;
constexpr double kLineSeconds = 3;
constexpr int kBarWidth = 24;

std::string describeTime(uint64_t done, uint64_t total, double seconds) {
  if (done == total)
    return "took " + formatDuration(seconds);
  if (done == 0)
    return "starting";
  return formatDuration(std::max(1.0, seconds * (total - done) / done)) + " left";
}

} // namespace

void ProgressBar::update(uint64_t done, uint64_t total) {
  const double seconds = watch_.seconds();
  if (finished_ || seconds < (done == total ? 1 : nextShowing_))
    return;
  finished_ = done == total;
  const bool redraws = diagnosticsGoToTerminal();
  nextShowing_ = seconds + (redraws ? kRedrawSeconds : kLineSeconds);

  const int percent = finished_ ? 100 : std::min<int>(99, 100.0 * done / total);
  const double rate = done / seconds;
  std::string line = fmt::format(
      "{:3}%  {}, ", percent, formatQuantity(total == 0 ? 0 : rate * andGates_ / total, " AND/s"));
  if (tables_ == Tables::AreSent)
    line += formatQuantity(rate, "B/s") + ", ";
  line += describeTime(done, total, seconds);
  if (redraws)
    line = fmt::format("[{:{}}] {}", std::string(percent * kBarWidth / 100, '='), kBarWidth, line);
  printDiagnostic(redraws && !finished_ ? line : line + "\n");
}

} // namespace wavegate::command
