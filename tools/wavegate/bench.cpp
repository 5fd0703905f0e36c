#include "runtime/garble/device_choice.h"
#include "runtime/support/cores.h"
#include "runtime/support/units.h"
#include "tools/report/inspection.h"
#include "tools/wavegate/bench/gates.h"
#include "tools/wavegate/bench/transfers.h"
#include "tools/wavegate/commands.h"
#include "tools/wavegate/console.h"

#include <fmt/format.h>

namespace wavegate::command {
namespace {

constexpr unsigned kRepeats = 3;

/// A program in the library's bench folder, with batches that keep a back end busy. The first gives
/// the figures in `stats`.
struct Workload {
  const char *name;
  int64_t countOnGpu;
  int64_t countOnEachThread;
};
constexpr std::array kWorkloads = {Workload{"gates", 1 << 17, 1 << 13},
                                   Workload{"aes", 1 << 17, 1 << 10},
                                   Workload{"alignments", 1 << 14, 1 << 8}};

struct Contender {
  const garble::BackEnd *backEnd;
  std::string hardware;
  unsigned threads = 0; ///< Of the CPU.
};

device::cpu::InstructionSet instructionSetFor(const BenchArguments &arguments) {
  std::vector<std::string> names;
  for (const device::cpu::InstructionSet set : device::cpu::usableInstructionSets())
    if (arguments.instructionSet == names.emplace_back(device::cpu::name(set)))
      return set;
  if (arguments.instructionSet)
    fail(Fault::Usage, "--instruction-set takes one of {} on this processor, not '{}'",
         fmt::join(names, ", "), *arguments.instructionSet);
  return device::cpu::usableInstructionSets().back();
}

/// The one that `stats` describes comes first.
std::vector<Contender> contendersFor(const BenchArguments &arguments) {
  garble::checkDeviceName(arguments.device);
  std::vector<Contender> contenders;
  for (const garble::BackEnd &backEnd : garble::backEnds()) {
    const bool isNamed = arguments.device == backEnd.name;
    if (!isNamed && arguments.device != "auto")
      continue;
    if (backEnd.isCpu())
      contenders.push_back({&backEnd, device::cpu::name(instructionSetFor(arguments)),
                            arguments.threads != 0 ? arguments.threads : usableCores()});
    else if (const device::Probe gpu = backEnd.probe(); gpu.usable)
      contenders.push_back({&backEnd, gpu.text});
    else if (isNamed)
      fail(Fault::Machine, "no GPU is usable: {}", gpu.text);
  }
  return contenders;
}

/// Prints each figure as it comes, or all of them at the end as JSON.
class Bench {
public:
  explicit Bench(const BenchArguments &arguments) : arguments_(arguments) {}

  void measure(const Contender &contender) {
    print(contender.threads == 0
              ? fmt::format("{} ({})\n", contender.backEnd->name, contender.hardware)
              : fmt::format("cpu ({}, --threads {})\n", contender.hardware, contender.threads));
    std::vector<std::string> works;
    std::string firstRates;
    for (const auto &[name, source] : sourcesFor(contender)) {
      const bench::GateTimes times = timeSource(source, contender);
      if (works.empty())
        firstRates = formatRates(times);
      works.push_back(fmt::format(R"("{}": {{{}}})", name, formatRates(times)));
      print(fmt::format("  {:11} garble {}, evaluate {}\n", name,
                        formatQuantity(rate(times, times.garbleSeconds), " AND/s"),
                        formatQuantity(rate(times, times.evaluateSeconds), " AND/s")));
    }
    const std::string members = fmt::format(R"("device": "{}", "threads": {}, {})",
                                            contender.backEnd->name, contender.threads, firstRates);
    if (backEnds_.empty())
      stats_ = members;
    backEnds_.push_back(fmt::format(R"({{{}, "hardware": "{}", "work": {{{}}}}})", members,
                                    contender.hardware, fmt::join(works, ", ")));
  }

  void measureTransfers() {
    const double transfers = bench::timeObliviousTransfer();
    print(fmt::format("oblivious transfer: {}\n", formatQuantity(transfers, "/s")));
    const bench::LinkRate link = bench::timeLink(arguments_.streams);
    print(fmt::format("link (TLS over loopback, --streams {}): {}\n", link.streams,
                      formatQuantity(link.bytesPerSecond, "B/s")));
    stats_ += fmt::format(R"(, "ot_per_s": {:.0f}, "link_bytes_per_s": {:.0f}, "streams": {})",
                          transfers, link.bytesPerSecond, link.streams);
  }

  void finish() const {
    if (arguments_.json)
      printResult(fmt::format("{{\"stats\": {{{}, \"back_ends\": [{}]}}}}\n", stats_,
                              fmt::join(backEnds_, ", ")));
  }

private:
  using NamedSources = std::vector<std::pair<const char *, SourceArguments>>;

  [[nodiscard]] NamedSources sourcesFor(const Contender &contender) const {
    if (!arguments_.source.path.empty())
      return {{"source", arguments_.source}};
    NamedSources sources;
    for (const Workload &workload : kWorkloads) {
      const int64_t count =
          contender.threads == 0
              ? workload.countOnGpu
              : std::min(workload.countOnGpu, workload.countOnEachThread * contender.threads);
      SourceArguments source = arguments_.source;
      source.path = libraryFolder() / "bench" / fmt::format("{}.sfdl", workload.name);
      source.options.defines.emplace("Count", count);
      sources.emplace_back(workload.name, source);
    }
    return sources;
  }

  [[nodiscard]] bench::GateTimes timeSource(const SourceArguments &arguments,
                                            const Contender &contender) const {
    const report::Inspected job(loadSource(arguments), arguments.tiling(),
                                session::UnsetSize::TakesMaximum);
    printWarnings(job.warnings());
    garble::EngineOptions options{.threads = contender.threads, .needsOneBuffer = true};
    if (contender.backEnd->isCpu())
      options.instructionSet = instructionSetFor(arguments_);
    const auto makeEngine = [&](const garble::Workload &work, const garble::Keys &keys) {
      return contender.backEnd->makeEngine(work, keys, options);
    };
    return bench::timeGates(job.garbled(), makeEngine, kRepeats);
  }

  static double rate(const bench::GateTimes &times, double seconds) {
    return times.andGates == 0 ? 0 : times.andGates / seconds;
  }

  static std::string formatRates(const bench::GateTimes &times) {
    return fmt::format(
        R"("and_gates": {}, "garble_and_per_s": {:.0f}, "evaluate_and_per_s": {:.0f})",
        times.andGates, rate(times, times.garbleSeconds), rate(times, times.evaluateSeconds));
  }

  void print(const std::string &text) const {
    if (!arguments_.json)
      printResult(text);
  }

  const BenchArguments &arguments_;
  std::string stats_;
  std::vector<std::string> backEnds_;
};

} // namespace

void runBench(const BenchArguments &arguments) {
  Bench bench(arguments);
  for (const Contender &contender : contendersFor(arguments))
    bench.measure(contender);
  if (arguments.source.path.empty())
    bench.measureTransfers();
  bench.finish();
}

} // namespace wavegate::command
