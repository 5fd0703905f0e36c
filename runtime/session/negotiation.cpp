#include "runtime/session/negotiation.h"

#include "runtime/protocol/messages.h"
#include "runtime/session/while_linked.h"

namespace wavegate::session {
namespace {

/// An empty message says that the link is to be probed first.
void sendMethod(transport::Link &link, const std::optional<Method> &method) {
  transport::Writer message;
  if (method) {
    message.put(method->row);
    message.put(method->goal);
    for (const garble::Division &division : method->divisions) {
      message.put(division.turnGates);
      message.put(division.leastCutGates);
      message.put<uint32_t>(division.sharedStages.size());
      for (const size_t stage : division.sharedStages)
        message.put<uint32_t>(stage);
    }
  }
  link.send(protocol::kChoice, message.bytes());
}

std::optional<Method> receiveMethod(transport::Link &link, const Chooser &chooser, bool mayProbe) {
  transport::Reader message(link.receive(protocol::kChoice, transport::kMaxMessageBytes),
                            "choice of a protocol");
  if (mayProbe && message.isAtEnd())
    return std::nullopt;
  Method method{message.get<uint8_t>(), message.get<plan::Goal>()};
  while (!message.isAtEnd()) {
    garble::Division &division = method.divisions.emplace_back();
    division.turnGates = message.get<decltype(division.turnGates)>();
    division.leastCutGates = message.get<uint64_t>();
    for (auto count = message.get<uint32_t>(); count > 0; --count)
      division.sharedStages.insert(message.get<uint32_t>());
  }
  message.require(chooser.allows(method));
  return method;
}

} // namespace

Negotiated Negotiator::negotiate(std::optional<plan::LinkSpeed> speed) const {
  const auto chooseAlone = [&] {
    return whileLinked(
        link, [own = chooser, speed](const std::stop_token &) { return own->choose(speed); });
  };
  std::optional<Method> method = chooseAlone();
  Negotiated result{.agreement = agree([&] {
                      if (decides)
                        sendMethod(link, method);
                    })};
  if (!decides)
    method = receiveMethod(link, *chooser, !speed);
  if (!method) {
    speed = result.probed =
        decides
            ? protocol::measureLink(link, prober, std::bind_front(&Chooser::stakesAbove, chooser))
            : protocol::answerProbe(link);
    method = chooseAlone();
    if (decides)
      sendMethod(link, method);
    else
      method = receiveMethod(link, *chooser, false);
  }
  result.method = method.value();
  whileLinked(link,
              [own = chooser, method](const std::stop_token &) { return own->describe(*method); });
  return result;
}

} // namespace wavegate::session
