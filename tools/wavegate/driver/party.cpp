#include "tools/wavegate/driver/party.h"

#include "tools/wavegate/driver/description.h"

namespace wavegate::driver {

Party::Party(plan::Party party, Task &task, const InputReader &readInput,
             const garble::DeviceOptions &backEnd)
    : party_(party), task_(task), backEnd_(backEnd),
      participant_(party, task.source(),
                   task.draft ? std::nullopt : std::optional(readInput(task.source())), backEnd_) {
  report_.read = {watch_.lap()};
}

void Party::greet(transport::Link &link) {
  participant_.greet(link);
  report_.meet = {watch_.lap(), link.traffic()};
}

PartyResult Party::run(transport::Link &link, unsigned streams, const Observer &observer) {
  participant_.agree(link);
  report_.compile = {watch_.lap(), link.traffic() - report_.meet.bytes};
  const Job &job = participant_.job();
  if (observer.warnings)
    observer.warnings(task_.source().warnings());
  if (observer.disclosure)
    observer.disclosure(describeDisclosure(job));
  if (observer.start)
    observer.start(job.schedule().totals().andGates);

  const protocol::RunOptions options{streams, observer.progress};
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

} // namespace wavegate::driver
