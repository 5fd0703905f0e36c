// The times and the bytes of a party's phases.
#pragma once

#include "runtime/protocol/stats.h"
#include "runtime/support/units.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace wavegate::report {

using NamedPhases = std::vector<std::pair<const char *, protocol::Phase>>;

inline double rounded(double seconds) { return std::round(seconds * 1e4) / 1e4; }

/// Zero stands for what the system does not say.
inline nlohmann::ordered_json bytesOrNull(uint64_t bytes) {
  return bytes != 0 ? nlohmann::ordered_json(bytes) : nlohmann::ordered_json();
}

inline void addPhases(const NamedPhases &phases, nlohmann::ordered_json &party) {
  for (const auto &[name, phase] : phases) {
    party["seconds"][name] = rounded(phase.seconds);
    party["bytes"][name] = {{"sent", phase.bytes.sent}, {"received", phase.bytes.received}};
  }
}

inline std::string describePhases(const NamedPhases &phases) {
  std::vector<std::string> parts;
  for (const auto &[name, phase] : phases)
    parts.push_back(fmt::format("{} {:.2f} s ({})", name, phase.seconds,
                                formatQuantity(phase.bytes.sent + phase.bytes.received, "B")));
  return fmt::format("{}", fmt::join(parts, ", "));
}

} // namespace wavegate::report
