#include "tools/wavegate/party.h"

#include "runtime/formats/plan_files.h"
#include "tools/wavegate/arguments.h"
#include "tools/wavegate/console.h"
#include "tools/wavegate/driver/description.h"
#include "tools/wavegate/progress.h"

#include <cmath>

namespace wavegate::command {
namespace {

constexpr double kShortestTimeout = 0.1; // A TLS handshake must fit.
constexpr double kLongestTimeout = 30 * 24 * 3600;

/// Options that were repeated from --prepare must not be ignored where they differ.
void requireSameProgram(driver::Source *given, const driver::SourceOptions &options,
                        const prepared::Preparation &preparation) {
  const prepared::Record &record = preparation.record();
  if (options.tiling.slices != 0 && options.tiling.slices != record.tileSlices)
    fail(Fault::Usage, "the preparation {} has another schedule; leave --schedule and --tile out",
         preparation.path().string());
  const bool shapesPlan = !options.optimises || !options.maxima.empty();
  if (given == nullptr && shapesPlan)
    fail(Fault::Usage, "-O0 and --max apply to a program; a preparation is already compiled");
  if (given == nullptr)
    return;
  const auto compiled = [&] {
    driver::Sizes sizes;
    sizes.add(record.sizes, {"the preparation", Fault::Input});
    return formats::digest(*given->compile(sizes));
  };
  if (!shapesPlan && !given->digest().empty() && !record.sourceDigest.empty()
          ? given->digest() != record.sourceDigest
          : compiled() != record.planDigest)
    fail(Fault::Input,
         "the preparation {} was made for another program, or with other options; to run it, leave "
         "SOURCE out",
         preparation.path().string());
}

std::optional<values::Document> inputFor(plan::Party party, Task &task,
                                         const InputArguments &input) {
  if (task.draft)
    return std::nullopt;
  requireInput(task.source(), party, input);
  return loadInput(input);
}

} // namespace

ByParty<driver::BackEndOptions> backEndOptions(const RunArguments &arguments) {
  const std::string &devices = arguments.device;
  const size_t comma = devices.find(',');
  if (comma != std::string::npos && !arguments.local)
    fail(Fault::Usage, "--device takes a device for each party only with --local");
  // Only Alice has gates to run when preparing, and only Bob afterwards.
  const auto options = [&](const std::string &name, bool hasGates) {
    const driver::Device device = deviceNamed(name);
    return driver::BackEndOptions{hasGates ? device : driver::Device::Cpu, arguments.threads,
                                  arguments.local, arguments.prepared.has_value()};
  };
  return {options(devices.substr(0, comma), !arguments.prepared),
          options(comma == std::string::npos ? devices : devices.substr(comma + 1),
                  !arguments.prepare)};
}

std::chrono::milliseconds timeoutOf(const RunArguments &arguments) {
  if (!(arguments.timeout >= kShortestTimeout && arguments.timeout <= kLongestTimeout))
    fail(Fault::Usage, "--timeout takes {} to {} seconds", kShortestTimeout, kLongestTimeout);
  return std::chrono::milliseconds(std::llround(1000 * arguments.timeout));
}

Task::Task(plan::Party party, driver::Source *given, const RunArguments &arguments)
    : given_(given) {
  if (arguments.prepare)
    draft.emplace(*arguments.prepare, party);
  if (!arguments.prepared)
    return;
  const driver::SourceOptions options = sourceOptions(arguments.source);
  stored_ = driver::Source::load(preparation.emplace(*arguments.prepared, party), options.defines);
  requireSameProgram(given, options, *preparation);
}

Party::Party(plan::Party party, Task &task, const InputArguments &input,
             const driver::BackEndOptions &backEnd)
    : party_(party), task_(task), backEnd_(backEnd),
      participant_(party, task.source(), inputFor(party, task, input), backEnd_) {
  report_.read = {watch_.lap()};
}

void Party::greet(transport::Link &link) {
  participant_.greet(link);
  report_.meet = {watch_.lap(), link.traffic()};
}

PartyResult Party::run(transport::Link &link, unsigned streams, Shows shows) {
  participant_.agree(link);
  report_.compile = {watch_.lap(), link.traffic() - report_.meet.bytes};
  if (shows.warnings)
    printDiagnostic(task_.source().warnings());

  const driver::Job &job = participant_.job();
  if (shows.disclosure)
    printDiagnostic(driver::describeDisclosure(job));
  ProgressBar progress(task_.preparation ? ProgressBar::Tables::AreOnlyCounted
                                         : ProgressBar::Tables::AreSent,
                       job.schedule().totals().andGates);
  const protocol::RunOptions options{streams, [&](uint64_t done, uint64_t total) {
                                       if (shows.progress)
                                         progress.update(done, total);
                                     }};
  std::string output;
  if (task_.draft) {
    report_.kind = Report::Kind::Preparing;
    report_.run = participant_.prepare(link, *task_.draft, options);
  } else {
    report_.kind = task_.preparation ? Report::Kind::Prepared : Report::Kind::Whole;
    const protocol::RunResult result =
        task_.preparation ? participant_.runPrepared(link, *task_.preparation, options)
                          : participant_.run(link, options);
    report_.run = result.stats;
    output = job.formatOutput(party_, result.output);
  }
  report_.releaseSeconds = watch_.seconds() - report_.run.total().seconds;
  return {output, report_.run.device,
          fmt::format(R"({}, "waited_most": "{}")", formatCost(job), report_.run.busy.most()),
          report_.json(), report_.summary()};
}

} // namespace wavegate::command
