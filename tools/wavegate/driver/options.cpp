#include "tools/wavegate/driver/options.h"

#include <cmath>

namespace wavegate::driver {

plan::Party roleNamed(std::string_view name) {
  for (const plan::Party party : plan::kParties)
    if (name == plan::keyOf(party))
      return party;
  fail(Fault::Usage, "--as takes alice or bob, not '{}'", name);
}

schedule::Tiling tilingOf(std::string_view order, std::optional<uint32_t> tile) {
  // Longer tiles send fewer corrections, and leave Alice fewer tiles to garble at once.
  constexpr uint32_t kUsualTile = 8;
  if (order == "cross-slice")
    return {tile.value_or(kUsualTile)};
  if (order != "wavefront")
    fail(Fault::Usage, "--schedule takes wavefront or cross-slice, not '{}'", order);
  if (tile)
    fail(Fault::Usage, "--tile needs --schedule cross-slice");
  return {};
}

std::chrono::milliseconds timeoutOf(double seconds) {
  constexpr double kShortest = 0.1; // A TLS handshake must fit.
  constexpr double kLongest = 30 * 24 * 3600;
  if (!(seconds >= kShortest && seconds <= kLongest))
    fail(Fault::Usage, "--timeout takes {} to {} seconds", kShortest, kLongest);
  return std::chrono::milliseconds(std::llround(1000 * seconds));
}

plan::ByParty<garble::DeviceOptions>
backEndOptions(std::string_view devices, unsigned threads, bool isLocal, const TaskOptions &task,
               const std::function<void(const std::string &)> &notice) {
  const size_t comma = devices.find(',');
  if (comma != std::string_view::npos && !isLocal)
    fail(Fault::Usage, "--device takes a device for each party only with --local");
  const auto options = [&](std::string_view name, bool hasGates) {
    garble::checkDeviceName(name);
    return garble::DeviceOptions{std::string(name),         threads,  isLocal,
                                 task.prepared.has_value(), hasGates, notice};
  };
  return {options(devices.substr(0, comma), !task.prepared),
          options(comma == std::string_view::npos ? devices : devices.substr(comma + 1),
                  !task.prepare)};
}

} // namespace wavegate::driver
