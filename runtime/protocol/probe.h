// Measures the link with messages of our own, since a relay or a tunnel hides it from TCP. One side
// asks for bursts of zeros and times their arrival, so no buffer on the way can flatter the rate.
#pragma once

#include "runtime/plan/link_speed.h"
#include "runtime/transport/link.h"

namespace wavegate::protocol {

/// What is at stake in knowing more, given a link whose rate may be higher but is not lower: the
/// seconds of the run there, or zero if any higher rate would lead to the same choice.
using Stakes = std::function<double(plan::LinkSpeed atLeast)>;

/// Measures the way from the peer to this side, and tells the peer the result. A fast and short
/// link is tried on up to `connections` at once, as tables would travel.
[[nodiscard]] plan::LinkSpeed measureLink(transport::Link &link, unsigned connections,
                                          const Stakes &stakes);

/// The other side's part. It returns the same result.
[[nodiscard]] plan::LinkSpeed answerProbe(transport::Link &link);

} // namespace wavegate::protocol
