// WAVEGATE_CHEAT is flip, leave or stall; a kind of message; and how many of those go unharmed.
#include "test/cheat/tampering.h"

#include <unistd.h>

#include <map>
#include <sstream>

namespace wavegate::test {
namespace {

[[gnu::constructor]] void chooseDeviation() {
  const char *setting = std::getenv("WAVEGATE_CHEAT");
  std::string deed;
  std::string kind;
  int unharmed = 0;
  std::istringstream(setting == nullptr ? "" : setting) >> deed >> kind >> unharmed;
  const std::map<std::string, transport::MessageType> types = {
      {"decoding", protocol::kDecoding},
      {"point", protocol::kTestPoint},
      {"confirmation", protocol::kConfirmation},
      {"pads", protocol::kPadLabels}};
  tampering().onSend = [deed, unharmed,
                        aim = types.at(kind)](transport::Link &link, transport::MessageType type,
                                              std::span<std::byte> message) mutable {
    if (type != aim || unharmed-- != 0)
      return;
    if (deed == "flip") {
      message.front() ^= std::byte{1};
      return;
    }
    // It leaves only once it has what the other has to say.
    std::ignore = link.receive(type, transport::kMaxMessageBytes);
    while (deed == "stall")
      pause();
    hangUp();
  };
}

} // namespace
} // namespace wavegate::test
