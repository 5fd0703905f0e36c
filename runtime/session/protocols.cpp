#include "runtime/session/protocols.h"

#include "runtime/garble/back_end.h"
#include "runtime/garble/garbling.h"
#include "runtime/support/option_names.h"

#include <fmt/ranges.h>

namespace wavegate::session {
namespace {

/// What a protocol may need of a party.
struct Means {
  plan::Party garbler;
  schedule::Tiling tiling;
  unsigned streams;
  const device::Choice *device;
  storage::Draft *draft;
  storage::Preparation *preparation;
};

std::unique_ptr<protocol::Protocol> makeGarbled(const plan::Plan &plan, const Means &means) {
  const bool isStored = means.draft != nullptr || means.preparation != nullptr;
  return garble::makeProtocol(
      plan, {{means.garbler, means.tiling,
              isStored ? garble::Garbling::BeforeInputs : garble::Garbling::WithInputs},
             std::bind_front(garble::makeEngine, means.device),
             std::bind_front(&device::Choice::requireRoom, means.device),
             means.streams,
             means.draft,
             means.preparation});
}

struct ProtocolRow {
  std::string_view name;
  std::unique_ptr<protocol::Protocol> (*make)(const plan::Plan &, const Means &);
};

constexpr std::array kProtocols = {
    ProtocolRow{"garbled", makeGarbled},
};

} // namespace

std::vector<std::string_view> protocolNames() {
  std::vector<std::string_view> names(kProtocols.size());
  std::ranges::transform(kProtocols, names.begin(), &ProtocolRow::name);
  return names;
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
    fail(Fault::Usage, "{} takes {}{}{}, not '{}'", option(optionName),
         fmt::join(names.first(names.size() - 1), ", "), names.size() > 1 ? " or " : "",
         names.back(), name);
}

ProtocolFactory protocolFactory(const Request &request, const Holdings &holdings,
                                const device::Choice *device) {
  const Means means{holdings.garbler, holdings.tiling,      request.streams,
                    device,           holdings.draft.get(), holdings.preparation.get()};
  const auto make = std::ranges::find(kProtocols, request.protocol, &ProtocolRow::name)->make;
  return [make, means](const plan::Plan &plan) { return make(plan, means); };
}

} // namespace wavegate::session
