#include "tools/wavegate/batch_output.h"

#include "tools/wavegate/console.h"
#include "tools/wavegate/interruption.h"

namespace wavegate::command {

BatchOutput::BatchOutput(const EachArguments &arguments, bool json)
    : arguments_(arguments), json_(json),
      format_(each::chooseFormat(arguments.format, arguments.output.value_or(""))) {
  const bool toFile = arguments.output.value_or("-") != "-";
  if (arguments.resumes && !toFile)
    fail(Fault::Usage, "--resume needs the results in a file; give -o FILE");
  if (json && format_ == each::Format::Tsv && !toFile)
    fail(Fault::Usage, "--json and TSV cannot both go to standard output");
}

each::Standing BatchOutput::open(driver::Source &source,
                                 std::span<const each::Records *const> records) {
  if (arguments_.output.value_or("-") == "-")
    return each::Standing::fresh();
  using Mode = each::Journal::Mode;
  const std::string digest = each::digestOf(source, records);
  const DeferredStop stop(DeferredStop::Work::Finishes);
  return journal_
      .emplace(*arguments_.output, format_, digest,
               arguments_.resumes ? Mode::Resumes : Mode::Starts)
      .standing();
}

void BatchOutput::meet(const protocol::Token &peer) {
  const DeferredStop stop(DeferredStop::Work::Finishes);
  if (journal_)
    journal_->meet(peer);
}

void BatchOutput::write(std::span<const each::Result> results) {
  const std::string lines = each::formatLines(format_, results);
  if (journal_) {
    const DeferredStop stop(DeferredStop::Work::Finishes);
    return journal_->append(lines);
  }
  if (diagnosticsGoToTerminal())
    printDiagnostic("\r"); // In place of the progress bar.
  printResult(std::exchange(hasPrinted_, true) ? each::withoutHeader(format_, lines) : lines);
}

void BatchOutput::finish(const driver::Results &results, double seconds) const {
  if (json_)
    printResult(fmt::format("{{\"stats\": {}}}\n", driver::formatStats(results, seconds)));
  else
    printDiagnostic((results.bob ? results.bob : results.alice)->summary);
}

} // namespace wavegate::command
