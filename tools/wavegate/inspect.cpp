#include "runtime/support/files.h"
#include "tools/wavegate/arguments.h"
#include "tools/wavegate/console.h"
#include "tools/wavegate/driver/description.h"
#include "tools/wavegate/interruption.h"
#include "tools/wavegate/page/page.h"

#include <fstream>

namespace wavegate::command {
namespace {

/// A slip could name a key, an input or a part of SOURCE, none of which starts with a tag.
void requireNothingButAPage(const std::filesystem::path &path) {
  std::error_code unknown;
  char first = '<';
  if (is_regular_file(path, unknown))
    std::ifstream(path) >> first;
  if (first != '<')
    fail(Fault::Usage, "--html would replace {}, which is not a page; give another name",
         path.string());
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
    requireNothingButAPage(*arguments.html);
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
