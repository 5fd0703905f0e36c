// A peer that sends what it is told to, against one real side.
#pragma once

#include "runtime/protocol/messages.h"
#include "runtime/sets/intersection.h"
#include "test/unit/transport/loopback.h"

namespace wavegate::sets::test {

using Bytes = std::vector<std::byte>;

struct Scripted {
  std::optional<Matches> matches;
  std::exception_ptr failure;
  Bytes sent; ///< On the real side's stream, as far as it came.
};

/// The peer's stream carries `stream`, cut or filled to its length. As the receiver it ends with
/// the message `last`.
inline Scripted playAgainstScript(const Deal &deal, const Side &side, Bytes stream,
                                  const Bytes &last = {}) {
  static const wavegate::test::Loopback loopback;
  wavegate::test::Links links = loopback.link();
  const bool peerReceives = deal.party != deal.receiver;
  const size_t points = deal.receiverSize() * curves::kPointBytes;
  const size_t tags = deal.senderSize() * deal.tagBytes();
  stream.resize(points + (peerReceives ? 0 : tags));
  Scripted result{.sent = Bytes(points + (peerReceives ? tags : 0))};
  std::promise<void> hasEnded;
  wavegate::test::together(
      [&] {
        transport::Link &link = links.connecting;
        transport::Stream out(link, transport::Stream::Direction::Send, deal.connections,
                              stream.size());
        transport::Stream in(link, transport::Stream::Direction::Receive, deal.connections,
                             result.sent.size());
        try {
          in.post(result.sent);
          in.wait(peerReceives ? 0 : points);
          out.wait(out.post(stream));
          in.wait(result.sent.size());
          if (peerReceives)
            std::ignore = link.receive(protocol::kDone, 0);
          link.send(peerReceives && deal.learns[deal.party] ? protocol::kMatches : protocol::kDone,
                    peerReceives ? last : Bytes());
        } catch (const Error &) {
          result.sent.resize(in.completed());
        }
        hasEnded.get_future().wait();
      },
      [&] {
        try {
          result.matches = intersect(links.listening, deal, side);
        } catch (...) {
          result.failure = std::current_exception();
        }
        hasEnded.set_value();
      });
  return result;
}

} // namespace wavegate::sets::test
