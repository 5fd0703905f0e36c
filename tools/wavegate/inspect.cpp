#include "runtime/formats/circuit_files.h"
#include "runtime/support/files.h"
#include "tools/wavegate/arguments.h"
#include "tools/wavegate/console.h"
#include "tools/wavegate/driver/description.h"
#include "tools/wavegate/interruption.h"
#include "tools/wavegate/page/page.h"

namespace wavegate::command {
namespace {

/// SOURCE may have parts: imports, a format file, or a plan's circuits. Any such file is spared.
void requirePageSparesSource(const std::filesystem::path &page,
                             const std::filesystem::path &source) {
  std::error_code unknown;
  if (!is_regular_file(page, unknown))
    return;
  if (equivalent(page, source == "-" ? "/dev/stdin" : source, unknown) ||
      equivalent(page, source / "plan.json", unknown))
    fail(Fault::Usage, "--html would replace {}, which is SOURCE; give another name",
         page.string());
  if (canonical(page, unknown).extension() == ".sfdl" || formats::isCircuit(page))
    fail(Fault::Usage, "--html would replace {}, which may be a part of SOURCE; give another name",
         page.string());
}

void savePage(const std::filesystem::path &path, std::string_view page) {
  // A pipe is written in place, and the wait for its reader must stay open to Ctrl-C.
  std::error_code absent;
  if (is_other(path, absent))
    return writeFile(path, page);
  const DeferredStop stop(DeferredStop::Work::Finishes);
  writeFile(path, page);
}

} // namespace

void inspect(const InspectArguments &arguments) {
  const bool printsPage = arguments.html == "-";
  if (printsPage && arguments.json)
    fail(Fault::Usage, "--json and --html - both want standard output; give --html a file");
  if (arguments.html && !printsPage)
    requirePageSparesSource(*arguments.html, arguments.source.path);
  const auto source = loadSource(arguments.source);
  const driver::Job job(*source, source->givenSizes(), driver::UnsetSize::TakesMaximum);
  printDiagnostic(source->warnings());
  if (arguments.html) {
    const std::string page = page::render(*source, source->givenSizes(), job);
    if (printsPage)
      return printResult(page);
    savePage(*arguments.html, page);
  }
  printResult(arguments.json ? driver::describeAsJson(job) : driver::describeAsText(job));
}

} // namespace wavegate::command
