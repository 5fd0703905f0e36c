#include "runtime/garble/start.h"

#include "runtime/support/option_names.h"

#include <algorithm>

namespace wavegate::garble {
namespace {

std::string describeTiles(uint64_t slices) {
  return slices == 0 ? "wavefront" : fmt::format("cross-slice with tiles of {} slices", slices);
}

std::string describeKind(RunKind kind) {
  if (kind == RunKind::Preparing || kind == RunKind::Prepared)
    return option(kind == RunKind::Preparing ? "prepare" : "prepared");
  return fmt::format("neither {} nor {}", option("prepare"), option("prepared"));
}

} // namespace

std::optional<std::string> differenceOf(const Start &own, const Start &peer) {
  if (peer.kind != own.kind)
    return fmt::format("the runs differ: this side has {}, and the peer {}", describeKind(own.kind),
                       describeKind(peer.kind));
  if (peer.preparation != own.preparation)
    return "the preparations differ: the two sides were not prepared together";
  if (peer.garbler != own.garbler)
    return fmt::format("the garblers differ; both sides need the same {}", option("garbler"));
  if (peer.tileSlices != own.tileSlices)
    return fmt::format("the schedules differ: this side has {}, and the peer {}",
                       describeTiles(own.tileSlices), describeTiles(peer.tileSlices));
  if (peer.jobs != own.jobs)
    return fmt::format("the runs differ: this side has {} pair(s), and the peer {}", own.jobs,
                       peer.jobs);
  if (peer.tableBytes != own.tableBytes || peer.bytesSent != own.bytesSent)
    return "the peer derives a different run from the plan; both sides need the same version of "
           "Wavegate";
  return std::nullopt;
}

protocol::Busy compareSheets(TimeSheet garbler, TimeSheet evaluator) {
  const auto seconds = [](uint64_t microseconds) { return 1e-6 * microseconds; };
  // One end of the stream also counts as busy while the other is idle, or has not yet begun.
  const double link = std::min(seconds(garbler.streamBusy) - seconds(evaluator.streamIdle),
                               seconds(evaluator.streamBusy) - seconds(garbler.streamIdle));
  return {seconds(garbler.working), std::max(link, 0.0), seconds(evaluator.working)};
}

} // namespace wavegate::garble
