#include "runtime/session/protocols.h"

#include "runtime/garble/garbling.h"

namespace wavegate::session {

ProtocolFactory protocolFactory(const Request &request, const Holdings &holdings,
                                const garble::DeviceChoice *device) {
  const bool isStored = holdings.draft || holdings.preparation;
  const garble::Options options{
      {holdings.garbler, holdings.tiling,
       isStored ? garble::Garbling::BeforeInputs : garble::Garbling::WithInputs},
      std::bind_front(&garble::DeviceChoice::makeEngine, device),
      std::bind_front(&garble::DeviceChoice::requireRoom, device),
      request.streams,
      holdings.draft.get(),
      holdings.preparation.get()};
  return [options](const plan::Plan &plan) { return garble::makeProtocol(plan, options); };
}

} // namespace wavegate::session
