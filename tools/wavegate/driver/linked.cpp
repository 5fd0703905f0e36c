#include "tools/wavegate/driver/linked.h"

namespace wavegate::driver {

void adoptPeerSizes(transport::Link &link, const protocol::Meeting &meeting, const Source &source,
                    Sizes &sizes) try {
  const char *peer = plan::nameOf(plan::otherParty(meeting.party));
  for (const auto &[name, value] : meeting.sizes) {
    if (sizes.values().contains(name))
      continue;
    if (!source.isSize(name))
      fail(Fault::Peer, "the constants differ: {} has {}={}, which {} does not set", peer, name,
           value, plan::nameOf(meeting.party));
    if (value < 0)
      fail(Fault::Peer, "{} has {}={}, but a size is 0 or more", peer, name, value);
  }
  sizes.add(meeting.sizes, {peer, Fault::Peer});
  source.checkLimits(sizes);
} catch (...) {
  link.giveUp(transport::Reason::Disagreement);
  throw;
}

} // namespace wavegate::driver
