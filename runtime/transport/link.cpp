#include "runtime/transport/link.h"

#include "runtime/support/diagnostic.h"
#include "runtime/transport/link_state.h"

#include <algorithm>
#include <cassert>

namespace wavegate::transport {
namespace {

constexpr Duration kLongestTimeout = std::chrono::days(30);
/// Relays are known to cut a connection after a few idle seconds.
constexpr Duration kSlowestHeartbeat{1000};
constexpr Duration kFastestHeartbeat{5};
/// When a data connection is lost, the control connection usually knows why a moment later.
constexpr Duration kWaitForCause{250};
/// The pieces of sendExactly(): small enough to stay in cache while they are copied.
constexpr size_t kPieceBytes = 256 << 10;

LinkOptions withSaneTimeouts(LinkOptions options) {
  const Duration meeting = options.meetingTimeout.value_or(options.timeout);
  if (std::min(meeting, options.timeout) <= Duration::zero())
    fail(Fault::Usage, "the timeout must be at least a millisecond");
  options.timeout = std::min(options.timeout, kLongestTimeout);
  options.meetingTimeout = std::min(meeting, kLongestTimeout);
  return options;
}

void raiseOwn(Alarm &alarm, Reason reason) {
  alarm.raise(fmt::format("this side gave up: {}", describe(reason)), reason);
}

} // namespace

Reason reasonFor(const std::exception_ptr &failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const ErrorWithReason &error) {
    return error.reason();
  } catch (const SourceError &) {
    return Reason::BadProgram;
  } catch (const Error &error) {
    switch (error.fault()) {
    case Fault::Input:
      return Reason::BadInput;
    case Fault::Usage:
      return Reason::Usage;
    case Fault::Peer:
      return Reason::BadPeer;
    case Fault::Test:
      return Reason::FailedTest;
    default:
      return Reason::Machine;
    }
  } catch (const std::bad_alloc &) {
    return Reason::Machine;
  } catch (...) {
    return Reason::Internal;
  }
}

Link::State::State(LinkOptions given)
    : options(withSaneTimeouts(std::move(given))),
      context(options.identity, options.pinsPeer ? std::optional(options.peer) : std::nullopt,
              options.member),
      onCancel(options.cancel, [this] { raiseOwn(alarm, Reason::Interrupted); }) {}

void Link::State::meet() {
  const Hello hello{.timeoutMilliseconds = static_cast<uint32_t>(options.timeout.count())};
  Arrival arrival = connector ? connector->openControl(hello, *options.meetingTimeout)
                              : acceptor->openControl(hello, *options.meetingTimeout);
  const Duration shorter = std::min(options.timeout, Duration(arrival.hello.timeoutMilliseconds));
  timing = {options.timeout, std::clamp(shorter / 5, kFastestHeartbeat, kSlowestHeartbeat)};
  roundTrip = arrival.roundTrip;
  ticket = arrival.connection->ticket();
  arrival.connection->wipePlaintext(); // It carries labels, and data connections only tables.
  control.emplace(std::move(arrival.connection), timing, alarm);
}

void Link::State::reject(const std::string &message) {
  alarm.raise(message, Reason::BadPeer);
  throw Error(Fault::Peer, message);
}

void Link::State::lose(const Broken &broken) {
  if (broken.kind() == Broken::Kind::Lost) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, alarm.token(), kWaitForCause,
                                           [] { return false; });
  }
  alarm.raise(fmt::format("lost a data connection to the peer: {}", broken.what()),
              Reason::BadPeer);
}

Link::Link(std::unique_ptr<State> state) : state_(std::move(state)) { state_->meet(); }
Link::Link(Link &&other) noexcept = default;
Link &Link::operator=(Link &&other) noexcept = default;
Link::~Link() = default;

Link Link::connect(const Endpoint &endpoint, LinkOptions options) {
  if (endpoint.port == 0)
    fail(Fault::Usage, "cannot connect to {}: port 0 is only for listening", endpoint.format());
  auto state = std::make_unique<State>(std::move(options));
  state->connector.emplace(endpoint, state->context, state->alarm);
  return Link(std::move(state));
}

Link Link::accept(const Listener &listener, LinkOptions options) {
  auto state = std::make_unique<State>(std::move(options));
  state->acceptor.emplace(listener, state->options, state->context, state->alarm);
  return Link(std::move(state));
}

void Link::send(MessageType type, std::span<const std::byte> message) {
  assert(type >= kFirstMessageType && message.size() <= kMaxMessageBytes);
  state_->control->send(type, message);
  state_->sent += message.size();
}

SecretVector<std::byte> Link::receive(MessageType type, size_t limit) {
  Control::Message message = state_->control->receive();
  if (message.type != type)
    state_->reject(
        fmt::format("the peer sent a message of type {} in place of {}", message.type, type));
  if (message.bytes.size() > limit)
    state_->reject(fmt::format("the peer sent {} bytes in a message of type {}, in place of {}",
                               message.bytes.size(), type, limit));
  state_->received += message.bytes.size();
  return std::move(message.bytes);
}

bool Link::sendPiece(MessageType type, std::span<const std::byte> &bytes) {
  const size_t count = std::min(bytes.size(), kPieceBytes);
  send(type, bytes.first(count));
  bytes = bytes.subspan(count);
  return !bytes.empty();
}

bool Link::receivePiece(MessageType type, std::span<std::byte> &bytes) {
  const size_t count = std::min(bytes.size(), kPieceBytes);
  SecretVector<std::byte> piece = receive(type, count);
  if (piece.size() != count)
    state_->reject(fmt::format("the peer sent {} bytes in a message of type {}, in place of {}",
                               piece.size(), type, count));
  std::copy(piece.begin(), piece.end(), bytes.begin());
  state_->control->recycle(std::move(piece));
  bytes = bytes.subspan(count);
  return !bytes.empty();
}

void Link::sendExactly(MessageType type, std::span<const std::byte> bytes) {
  while (sendPiece(type, bytes)) {
  }
}

void Link::receiveExactly(MessageType type, std::span<std::byte> bytes) {
  while (receivePiece(type, bytes)) {
  }
}

void Link::exchange(MessageType type, std::span<const std::byte> sent,
                    std::span<std::byte> received) {
  // Sending blocks only on a full inbox. Each side sends less than an inbox ahead of what it has
  // received, so the two inboxes are never full together.
  constexpr size_t kPiecesAhead = kMaxInboxBytes / kPieceBytes - 2;
  bool sends = true;
  for (size_t piece = 0; sends && piece < kPiecesAhead; ++piece)
    sends = sendPiece(type, sent);
  while (receivePiece(type, received))
    sends = sends && sendPiece(type, sent);
  if (sends)
    sendExactly(type, sent);
}

void Link::giveUp(Reason reason) noexcept {
  raiseOwn(state_->alarm, reason);
  state_->control->announceAlarm();
}

void Link::giveUp(const std::exception_ptr &cause) noexcept {
  state_->alarm.raise(cause, reasonFor(cause));
  state_->control->announceAlarm();
}

void Link::check() const { state_->alarm.check(); }

std::stop_token Link::failure() const { return state_->alarm.token(); }

Traffic Link::traffic() const { return {state_->sent, state_->received}; }

std::chrono::microseconds Link::roundTrip() const {
  return std::chrono::duration_cast<std::chrono::microseconds>(state_->roundTrip);
}

} // namespace wavegate::transport
