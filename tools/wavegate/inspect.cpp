#include "tools/wavegate/arguments.h"
#include "tools/wavegate/console.h"
#include "tools/wavegate/driver/description.h"
#include "tools/wavegate/output_file.h"
#include "tools/wavegate/page/page.h"

namespace wavegate::command {

void inspect(const InspectArguments &arguments) {
  const bool printsPage = arguments.html == "-";
  if (printsPage && arguments.json)
    fail(Fault::Usage, "--json and --html - both want standard output; give --html a file");
  const OutputFile page(arguments.html.value_or("-"), {"a page"});
  const auto source = loadSource(arguments.source);
  const driver::Job job(*source, source->givenSizes(), driver::UnsetSize::TakesMaximum);
  printDiagnostic(source->warnings());
  if (arguments.html)
    page.sealAndWrite(page::render(*source, source->givenSizes(), job));
  if (!printsPage)
    printResult(arguments.json ? driver::describeAsJson(job) : driver::describeAsText(job));
}

} // namespace wavegate::command
