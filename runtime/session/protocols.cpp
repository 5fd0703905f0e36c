#include "runtime/session/protocols.h"

#include "runtime/dual/dual_execution.h"
#include "runtime/garble/back_end.h"
#include "runtime/garble/garbling.h"
#include "runtime/mix/mixing.h"
#include "runtime/share/sharing.h"
#include "runtime/support/option_names.h"

#include <fmt/ranges.h>

namespace wavegate::session {
namespace {

garble::Options garblingWith(const Means &means, unsigned engines = 1) {
  const bool isStored = means.draft != nullptr || means.preparation != nullptr;
  garble::Scheme scheme{means.garbler, means.tiling,
                        isStored ? garble::Garbling::BeforeInputs : garble::Garbling::WithInputs};
  if (means.preparation != nullptr && means.preparation->record().hasAllInputs)
    scheme.entering = schedule::Entering::AllInputs;
  return {scheme,
          std::bind_front(garble::makeEngine, means.device, engines),
          std::bind_front(&device::Choice::requireRoom, means.device),
          means.streams,
          means.draft,
          means.preparation};
}

std::unique_ptr<protocol::Protocol> makeDivided(const plan::Plan &plan, const Means &means,
                                                const garble::Division &division) {
  return mix::makeProtocol(plan, division, garblingWith(means, division.hasTurns() ? 2 : 1),
                           means.device);
}

constexpr std::array kProtocols = {
    ProtocolRow{"garbled",
                [](const plan::Plan &plan, const Means &means, const garble::Division &) {
                  return means.isActive
                             ? dual::makeProtocol(plan, garblingWith(means, 2), means.examiner)
                             : garble::makeProtocol(plan, garblingWith(means));
                }},
    ProtocolRow{"shared",
                [](const plan::Plan &plan, const Means &means, const garble::Division &) {
                  return share::makeProtocol(plan, {means.device, means.garbler});
                }},
    ProtocolRow{"mixed", makeDivided,
                [](const mix::Figures &figures, const protocol::Setting &setting,
                   const Means &means) { return figures.pickMix(setting, means.garbler); },
                true},
    ProtocolRow{"turns", makeDivided,
                [](const mix::Figures &figures, const protocol::Setting &setting, const Means &) {
                  return std::optional(figures.pickTurns(setting));
                }},
};

void refuseWhatTrustsThePeer(const Request &request) {
  const std::string active = option("security", "active");
  if (request.protocol != "auto" && request.protocol != kProtocols.front().name)
    fail(Fault::Usage, "{} is safe only against an honest peer; leave it or {} out",
         option("protocol", request.protocol), active);
  if (request.prepare || request.prepared)
    fail(Fault::Usage,
         "stored tables are known to be safe only against an honest peer; leave {} "
         "or {} out",
         option(request.prepare ? "prepare" : "prepared"), active);
  if (request.garbler)
    fail(Fault::Usage, "under {} both parties garble; leave {} out", active, option("garbler"));
  if (request.tests < request.rank.count)
    fail(Fault::Usage,
         "each rank has a test of its own, which may give a cheat one bit; to accept "
         "that, give {}",
         option("tests", std::to_string(request.rank.count)));
}

} // namespace

std::span<const ProtocolRow> protocols() { return kProtocols; }

std::vector<std::string_view> protocolNames() {
  std::vector<std::string_view> names = {"auto"};
  for (const ProtocolRow &row : kProtocols)
    if (!row.isOnlyForAuto)
      names.push_back(row.name);
  return names;
}

std::string_view protocolOf(const Request &request) {
  requireOneOf(protocolNames(), "protocol", request.protocol);
  if (request.link && !request.link->isPlausible())
    fail(Fault::Usage, "{} is not a link's rate and round trip",
         option("link", request.link->format()));
  const std::string_view garbled = kProtocols.front().name;
  if (request.isActive()) {
    refuseWhatTrustsThePeer(request);
    return garbled;
  }
  if (request.tests != 1 || request.failedTests != 0)
    fail(Fault::Usage, "{} needs {}", option(request.tests != 1 ? "tests" : "failed_tests"),
         option("security", "active"));
  // A garbler may be named because only it is trusted. In every other protocol its peer could
  // garble, or flip a share.
  if (request.garbler && request.protocol == "auto")
    return garbled;
  if (!request.prepare && !request.prepared && request.tiling.slices == 0)
    return request.protocol;
  if (request.protocol != "auto" && request.protocol != garbled)
    fail(Fault::Usage, "{} applies only to garbling; leave it or {} out",
         request.prepare    ? option("prepare")
         : request.prepared ? option("prepared")
                            : option("schedule", "cross-slice"),
         option("protocol", request.protocol));
  return garbled;
}

std::vector<device::Device> devices() {
  return {garble::backEnds().begin(), garble::backEnds().end()};
}

std::vector<std::string_view> deviceNames() {
  std::vector<std::string_view> names = {"auto"};
  std::ranges::transform(devices(), std::back_inserter(names), &device::Device::name);
  return names;
}

void requireOneOf(std::span<const std::string_view> names, std::string_view optionName,
                  std::string_view name) {
  if (std::ranges::count(names, name) == 0)
    fail(Fault::Usage, "{} takes {} or {}, not '{}'", option(optionName),
         fmt::join(names.first(names.size() - 1), ", "), names.back(), name);
}

} // namespace wavegate::session
