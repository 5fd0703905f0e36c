#include "tools/wavegate/driver/report.h"

#include "runtime/support/error.h"
#include "runtime/support/files.h"
#include "runtime/support/units.h"

#include <fmt/format.h>

namespace wavegate::driver {
namespace {

using NamedPhases = std::vector<std::pair<const char *, protocol::Phase>>;

/// As JSON. getrusage() would also count what the process held before it became this command.
std::string peakResidentBytes() try {
  const std::string status = readFile("/proc/self/status", 1 << 20);
  constexpr std::string_view kKey = "VmHWM:";
  const size_t at = status.find(kKey);
  return at == std::string::npos
             ? "null"
             : std::to_string(1024 * std::stoull(status.substr(at + kKey.size())));
} catch (const Error &) {
  return "null";
}

} // namespace

std::string Report::json() const {
  NamedPhases phases = {{"read", read},       {"meet", meet},         {"compile", compile},
                        {"setup", run.setup}, {"tables", run.tables}, {"outputs", run.outputs}};
  if (kind == Kind::Prepared)
    phases.insert(phases.end(), {{"load", run.load}, {"online", run.online()}});
  std::vector<std::string> seconds;
  std::vector<std::string> bytes;
  for (const auto &[name, phase] : phases) {
    seconds.push_back(fmt::format(R"("{}": {:.4f})", name, phase.seconds));
    bytes.push_back(fmt::format(R"("{}": {{"sent": {}, "received": {}}})", name, phase.bytes.sent,
                                phase.bytes.received));
  }
  for (const auto &[name, value] : std::initializer_list<std::pair<const char *, double>>{
           {"release", releaseSeconds},
           {"engine_start", run.parts.engineStart},
           {"input_labels", run.parts.inputs},
           {"waiting_for_link", run.parts.waitingForLink},
           {"waiting_for_engine", run.parts.waitingForEngine}})
    seconds.push_back(fmt::format(R"("{}": {:.4f})", name, value));

  const transport::Traffic all = meet.bytes + compile.bytes + run.total().bytes;
  return fmt::format(
      R"({{"device": "{}", {}"streams": {}, "bytes_sent": {}, "bytes_received": {}, )"
      R"("slots": {}, "slices": {}, "and_gates": {}, "table_bytes": {}, )"
      R"("label_memory_bytes": {}, "peak_memory_bytes": {}, "seconds": {{{}}}, "bytes": {{{}}}, )"
      R"("busy_seconds": {{"garbler": {:.4f}, "link": {:.4f}, "evaluator": {:.4f}}}}})",
      run.device,
      kind == Kind::Prepared ? fmt::format(R"("tables_in_gpu_memory": {}, )", run.tablesWereHeld)
                             : "",
      run.streams, all.sent, all.received, run.work.slots, run.work.slices, run.work.andGates,
      run.work.tableBytes, run.labelBytes, peakResidentBytes(), fmt::join(seconds, ", "),
      fmt::join(bytes, ", "), run.busy.garbler, run.busy.link, run.busy.evaluator);
}

std::string Report::summary() const {
  NamedPhases phases = {{"meet", meet}, {"compile", compile}};
  if (kind == Kind::Prepared)
    phases.insert(phases.end(), {{"load", run.load}, {"online", run.online()}});
  else
    phases.insert(phases.end(), {{"setup", run.setup},
                                 {"tables", run.tables},
                                 {kind == Kind::Whole ? "outputs" : "store", run.outputs}});
  std::vector<std::string> parts;
  for (const auto &[name, phase] : phases)
    parts.push_back(fmt::format("{} {:.2f} s ({})", name, phase.seconds,
                                formatQuantity(phase.bytes.sent + phase.bytes.received, "B")));
  return fmt::format("{}; waited most for the {}\n", fmt::join(parts, ", "), run.busy.most());
}

} // namespace wavegate::driver
