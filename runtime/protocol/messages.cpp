#include "runtime/protocol/messages.h"

#include <sodium/crypto_hash_sha256.h>

#include <cstring>

namespace wavegate::protocol {

void disagree(transport::Link &link, const std::string &difference) {
  link.giveUp(transport::Reason::Disagreement);
  throw Error(Fault::Peer, difference);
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
