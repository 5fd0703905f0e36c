#include "runtime/garble/back_end.h"
#include "runtime/session/protocols.h"
#include "runtime/support/machine.h"
#include "runtime/support/units.h"
#include "tools/report/inspection.h"
#include "tools/wavegate/bench/measure.h"
#include "tools/wavegate/commands.h"
#include "tools/wavegate/console.h"

#include <fmt/format.h>

namespace wavegate::command {
namespace {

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
  garble::EngineOptions options{.needsOneBuffer = true}; ///< With threads only for the CPU.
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
  session::requireOneOf(session::deviceNames(), "device", arguments.device);
  std::vector<Contender> contenders;
  for (const garble::BackEnd &backEnd : garble::backEnds()) {
    const bool isNamed = arguments.device == backEnd.name;
    if (!isNamed && arguments.device != "auto")
      continue;
    if (backEnd.isCpu()) {
      const device::cpu::InstructionSet set = instructionSetFor(arguments);
      garble::EngineOptions &options =
          contenders.emplace_back(Contender{&backEnd, device::cpu::name(set)}).options;
      options.threads = arguments.threads != 0 ? arguments.threads : usableCores();
      options.instructionSet = set;
    } else if (const device::Probe gpu = backEnd.probe(); gpu.usable) {
      contenders.push_back({&backEnd, gpu.text});
    } else if (isNamed) {
      fail(Fault::Machine, "no GPU is usable: {}", gpu.text);
    }
  }
  return contenders;
}

using NamedSources = std::vector<std::pair<const char *, SourceArguments>>;

NamedSources sourcesFor(const SourceArguments &given, const Contender &contender) {
  if (!given.path.empty())
    return {{"source", given}};
  NamedSources sources;
  for (const Workload &workload : kWorkloads) {
    const int64_t count =
        contender.options.threads == 0
            ? workload.countOnGpu
            : std::min(workload.countOnGpu, workload.countOnEachThread * contender.options.threads);
    SourceArguments source = given;
    source.path = libraryFolder() / "bench" / fmt::format("{}.sfdl", workload.name);
    source.options.defines.emplace("Count", count);
    sources.emplace_back(workload.name, source);
  }
  return sources;
}

bench::GateTimes timeSource(const SourceArguments &source, const Contender &contender) {
  const report::Inspected job(loadSource(source), source.scheme(),
                              session::UnsetSize::TakesMaximum);
  printWarnings(job.warnings());
  return bench::timeGates(job.garbled(),
                          [&](const garble::Workload &work, const garble::Keys &keys) {
                            return contender.backEnd->makeEngine(work, keys, contender.options);
                          });
}

} // namespace

void runBench(const BenchArguments &arguments) {
  // Each figure is printed as it comes, or all of them at the end as JSON.
  const auto print = [&](const std::string &text) {
    if (!arguments.json)
      printResult(text);
  };
  std::string stats;
  std::vector<std::string> backEnds;
  for (const Contender &contender : contendersFor(arguments)) {
    const unsigned threads = contender.options.threads;
    print(threads == 0 ? fmt::format("{} ({})\n", contender.backEnd->name, contender.hardware)
                       : fmt::format("cpu ({}, --threads {})\n", contender.hardware, threads));
    std::string members =
        fmt::format(R"("device": "{}", "threads": {}, )", contender.backEnd->name, threads);
    std::vector<std::string> works;
    for (const auto &[name, source] : sourcesFor(arguments.source, contender)) {
      const bench::GateTimes times = timeSource(source, contender);
      const double garbled = times.andGates == 0 ? 0 : times.andGates / times.garbleSeconds;
      const double evaluated = times.andGates == 0 ? 0 : times.andGates / times.evaluateSeconds;
      const std::string rates = fmt::format(
          R"("and_gates": {}, "garble_and_per_s": {:.0f}, "evaluate_and_per_s": {:.0f})",
          times.andGates, garbled, evaluated);
      members += works.empty() ? rates : "";
      works.push_back(fmt::format(R"("{}": {{{}}})", name, rates));
      print(fmt::format("  {:11} garble {}, evaluate {}\n", name, formatQuantity(garbled, " AND/s"),
                        formatQuantity(evaluated, " AND/s")));
    }
    if (arguments.source.path.empty()) {
      const double triples = bench::timeSilentTransfer(contender.backEnd->name, threads) / 2;
      print(fmt::format("  {:11} {}\n", "triples", formatQuantity(triples, "/s")));
      members += fmt::format(R"(, "triples_per_s": {:.0f})", triples);
      const double products = bench::timeMultiplications(contender.backEnd->name, threads);
      print(
          fmt::format("  {:11} {}\n", "ristretto", formatQuantity(products, " multiplications/s")));
      members += fmt::format(R"(, "multiplications_per_s": {:.0f})", products);
      std::vector<std::string> pairings;
      for (const auto &[name, rate] : bench::timePairings(contender.backEnd->name, threads)) {
        print(fmt::format("  {:11} {}, {}\n", "pairings", formatQuantity(rate, "/s"), name));
        pairings.push_back(fmt::format(R"("{}": {:.2f})", name, rate));
      }
      members += fmt::format(R"(, "pairings_per_s": {{{}}})", fmt::join(pairings, ", "));
    }
    if (backEnds.empty())
      stats = members;
    backEnds.push_back(fmt::format(R"({{{}, "hardware": "{}", "work": {{{}}}}})", members,
                                   contender.hardware, fmt::join(works, ", ")));
  }
  if (arguments.source.path.empty()) {
    const double transfers = bench::timeObliviousTransfer();
    print(fmt::format("oblivious transfer: {}\n", formatQuantity(transfers, "/s")));
    const double silent = bench::timeSilentTransfer("cpu", 1);
    print(fmt::format("silent COT, on one core: {}\n", formatQuantity(silent, "/s")));
    stats += fmt::format(R"(, "silent_cot_per_s": {:.0f})", silent);
    const bench::LinkRate link = bench::timeLink(arguments.streams);
    print(fmt::format("link (TLS over loopback, --streams {}): {}\n", link.streams,
                      formatQuantity(link.bytesPerSecond, "B/s")));
    stats += fmt::format(R"(, "ot_per_s": {:.0f}, "link_bytes_per_s": {:.0f}, "streams": {})",
                         transfers, link.bytesPerSecond, link.streams);
  }
  if (arguments.json)
    printResult(fmt::format("{{\"stats\": {{{}, \"back_ends\": [{}]}}}}\n", stats,
                            fmt::join(backEnds, ", ")));
}

} // namespace wavegate::command
