#pragma once

#include "runtime/session/job_list.h"

namespace wavegate::session {

/// A party that gives a list of sequences, and learns a list as long, may learn a result for each.
/// Its peer must accept that many records, or both fail with Fault::Peer.
void requireConsentToLists(transport::Link &link, const JobList &list,
                           const protocol::Meeting &meeting);

} // namespace wavegate::session
