#include "tools/wavegate/party.h"

#include "runtime/support/files.h"
#include "tools/wavegate/arguments.h"
#include "tools/wavegate/console.h"
#include "tools/wavegate/progress.h"

#include <cmath>

namespace wavegate::command {
namespace {

constexpr double kShortestTimeout = 0.1; // A TLS handshake must fit.
constexpr double kLongestTimeout = 30 * 24 * 3600;

driver::Device deviceNamed(std::string_view name) {
  if (name == "auto")
    return driver::Device::Auto;
  if (name == "cuda")
    return driver::Device::Cuda;
  if (name == "cpu")
    return driver::Device::Cpu;
  fail(Fault::Usage, "--device takes auto, cuda or cpu, not '{}'", name);
}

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

ByParty<driver::BackEndOptions> backEndOptions(const RunArguments &arguments) {
  const std::string &devices = arguments.device;
  const size_t comma = devices.find(',');
  if (comma != std::string::npos && !arguments.local)
    fail(Fault::Usage, "--device takes a device for each party only with --local");
  const auto options = [&](const std::string &device) {
    return driver::BackEndOptions{deviceNamed(device), arguments.threads, arguments.local};
  };
  return {options(devices.substr(0, comma)),
          options(comma == std::string::npos ? devices : devices.substr(comma + 1))};
}

std::chrono::milliseconds timeoutOf(const RunArguments &arguments) {
  if (!(arguments.timeout >= kShortestTimeout && arguments.timeout <= kLongestTimeout))
    fail(Fault::Usage, "--timeout takes {} to {} seconds", kShortestTimeout, kLongestTimeout);
  return std::chrono::milliseconds(std::llround(1000 * arguments.timeout));
}

Party::Party(plan::Party party, driver::Source &source, const InputArguments &input,
             const driver::BackEndOptions &backEnd)
    : party_(party), source_(source), backEnd_(backEnd),
      participant_(party, source, loadInput(input), backEnd_) {
  backEnd_.requireUsable();
  readSeconds_ = watch_.lap();
}

void Party::greet(transport::Link &link) {
  participant_.greet(link);
  meetSeconds_ = watch_.lap();
}

PartyResult Party::run(transport::Link &link, unsigned streams, Shows shows) {
  participant_.agree(link);
  compileSeconds_ = watch_.lap();
  if (shows.warnings)
    printDiagnostic(source_.warnings());

  ProgressBar progress(ProgressBar::Tables::AreSent);
  const auto showProgress = [&](uint64_t done, uint64_t total) {
    if (shows.progress)
      progress.update(done, total);
  };
  const protocol::RunResult result = participant_.run(link, {streams, showProgress});
  const driver::Job &job = participant_.job();
  return {job.formatOutput(party_, result.output), result.stats.device, formatCost(job),
          formatStats(result.stats)};
}

std::string Party::formatStats(const protocol::RunStats &stats) const {
  const protocol::RunSeconds &seconds = stats.seconds;
  const std::initializer_list<std::pair<const char *, double>> phases{
      {"read", readSeconds_},
      {"meet", meetSeconds_},
      {"compile", compileSeconds_},
      {"setup", seconds.setup},
      {"engine_start", seconds.engineStart},
      {"input_labels", seconds.inputs},
      {"tables", seconds.tables},
      {"waiting_for_link", seconds.waitingForLink},
      {"waiting_for_engine", seconds.waitingForEngine},
      {"outputs", seconds.outputs},
      {"release", watch_.seconds() - seconds.total}};
  std::string members;
  for (const auto &[name, value] : phases)
    members += fmt::format(R"({}"{}": {:.4f})", members.empty() ? "" : ", ", name, value);
  return fmt::format(R"({{"device": "{}", "streams": {}, "bytes_sent": {}, "bytes_received": {}, )"
                     R"("slots": {}, "slices": {}, "and_gates": {}, "table_bytes": {}, )"
                     R"("label_memory_bytes": {}, "peak_memory_bytes": {}, "seconds": {{{}}}}})",
                     stats.device, stats.streams, stats.bytesSent, stats.bytesReceived,
                     stats.work.slots, stats.work.slices, stats.work.andGates,
                     stats.work.tableBytes, stats.labelBytes, peakResidentBytes(), members);
}

} // namespace wavegate::command
