#include "runtime/protocol/messages.h"

#include <sodium/crypto_hash_sha256.h>

#include <cstring>
#include <mutex>
#include <thread>

namespace wavegate::protocol {

void disagree(transport::Link &link, const std::string &difference) {
  link.giveUp(transport::Reason::Disagreement);
  throw Error(Fault::Peer, difference);
}

void sideBySide(transport::Link &link, std::span<const std::function<void()>> actions) {
  std::mutex mutex;
  std::exception_ptr failure;
  const auto attempt = [&](const std::function<void()> &action) {
    const StackWiper wiper;
    try {
      action();
    } catch (...) {
      const std::exception_ptr own = std::current_exception();
      // A peer that finds a test failed hangs up, which another action may notice first.
      if (const std::lock_guard lock(mutex);
          !failure || transport::reasonFor(own) == transport::Reason::FailedTest)
        failure = own;
      link.giveUp(own);
    }
  };
  std::vector<std::jthread> others;
  attempt([&] {
    for (const std::function<void()> &action : actions.subspan(1))
      others.emplace_back(attempt, std::cref(action));
    actions[0]();
  });
  others.clear();
  if (failure)
    std::rethrow_exception(failure);
}

Block firstBlockOf(std::span<const uint8_t> bytes) {
  Block block{};
  std::memcpy(&block, bytes.data(), sizeof block);
  return block;
}

SessionId deriveId(std::string_view purpose,
                   std::initializer_list<std::span<const std::byte>> parts) {
  transport::Writer text;
  text.putText(purpose);
  for (const std::span<const std::byte> part : parts)
    text.putText({reinterpret_cast<const char *>(part.data()), part.size()});
  SessionId id;
  crypto_hash_sha256(id.data(), reinterpret_cast<const uint8_t *>(text.bytes().data()),
                     text.bytes().size());
  return id;
}

} // namespace wavegate::protocol
