#include "test/cheat/tampering.h"

namespace wavegate::test {

using transport::Link;
using transport::MessageType;
using Sent = std::span<const std::byte>;
using Received = std::span<std::byte>;

// CMakeLists.txt has the symbols.
void realSend(Link *, MessageType, Sent) __asm__("__real_" SEND);
void realReceive(Link *, MessageType, Received) __asm__("__real_" RECEIVE);
void realExchange(Link *, MessageType, Sent, Received) __asm__("__real_" EXCHANGE);
void tamperedSend(Link *link, MessageType type, Sent bytes) __asm__("__wrap_" SEND);
void tamperedReceive(Link *link, MessageType type, Received bytes) __asm__("__wrap_" RECEIVE);
void tamperedExchange(Link *link, MessageType type, Sent sent,
                      Received received) __asm__("__wrap_" EXCHANGE);

Tampering &tampering() {
  static Tampering current;
  return current;
}

namespace {

std::vector<std::byte> tampered(Link &link, MessageType type, Sent bytes) {
  std::vector message(bytes.begin(), bytes.end());
  if (tampering().onSend)
    tampering().onSend(link, type, message);
  return message;
}

} // namespace

void tamperedSend(Link *link, MessageType type, Sent bytes) {
  realSend(link, type, tampered(*link, type, bytes));
}

void tamperedReceive(Link *link, MessageType type, Received bytes) {
  realReceive(link, type, bytes);
  if (tampering().onReceive)
    tampering().onReceive(*link, type, bytes);
}

void tamperedExchange(Link *link, MessageType type, Sent sent, Received received) {
  realExchange(link, type, tampered(*link, type, sent), received);
}

} // namespace wavegate::test
