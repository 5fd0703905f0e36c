#include "tools/report/page/page.h"
#include "tools/wavegate/commands.h"
#include "tools/wavegate/console.h"

namespace wavegate::command {

void inspect(const InspectArguments &arguments) {
  const bool printsPage = arguments.html == "-";
  if (printsPage && arguments.json)
    fail(Fault::Usage, "--json and --html - both want standard output; give --html a file");
  const OutputFile page(arguments.html.value_or("-"), {"a page"});
  const session::Request request = arguments.request();
  report::Inspected job(loadSource(arguments.source), arguments.source.scheme(),
                        session::UnsetSize::TakesMaximum);
  if (arguments.asksForChoice())
    job.choose(request);
  printWarnings(job.warnings());
  if (arguments.html)
    page.sealAndWrite(page::render(job));
  if (!printsPage)
    printResult(arguments.json ? describeAsJson(job) : describeAsText(job, arguments.showsStages));
}

} // namespace wavegate::command
