// The protocols and the devices that a request can name.
#pragma once

#include "runtime/device/choice.h"
#include "runtime/dual/examiner.h"
#include "runtime/mix/figures.h"
#include "runtime/session/request.h"

#include <set>

namespace wavegate::session {

/// What a protocol may need of a party. It uses the pointers, each of which may be null, only once
/// it checks its room or plays.
struct Means {
  plan::Party garbler = plan::Party::Alice;
  schedule::Tiling tiling;
  unsigned streams = 0;
  const device::Choice *device = nullptr;
  storage::Draft *draft = nullptr;
  storage::Preparation *preparation = nullptr;
  bool isActive = false; ///< Garbling is then dual execution.
  std::optional<dual::Examiner> *examiner = nullptr;
};

struct ProtocolRow {
  std::string_view name;
  /// The plan outlives the result. The division may be the peer's pick.
  std::unique_ptr<protocol::Protocol> (*make)(const plan::Plan &, const Means &,
                                              const garble::Division &);
  /// Only a protocol that divides a run has this. It gives nothing where that is of no use.
  std::optional<mix::Pick> (*pick)(const mix::Figures &, const protocol::Setting &,
                                   const Means &) = nullptr;
  bool isOnlyForAuto = false;
};

/// Garbling comes first.
[[nodiscard]] std::span<const ProtocolRow> protocols();
/// "auto", and each name that a request can give.
[[nodiscard]] std::vector<std::string_view> protocolNames();
/// The request's protocol, or garbling if it is "auto" and another option needs that or names a
/// garbler. Fails with Fault::Usage if the protocol or the link is wrong, or does not go with the
/// other options.
[[nodiscard]] std::string_view protocolOf(const Request &request);

/// Of the semi-honest mode, and of active security.
constexpr std::array<std::string_view, 2> kSecurityNames = {"semi-honest", "active"};

/// In the order of preference, and so the CPU last.
[[nodiscard]] std::vector<device::Device> devices();
/// "auto", and the name of each of those.
[[nodiscard]] std::vector<std::string_view> deviceNames();
/// Fails with Fault::Usage unless `name` is one of the `names` that this option takes.
void requireOneOf(std::span<const std::string_view> names, std::string_view optionName,
                  std::string_view name);

} // namespace wavegate::session
