#include "tools/wavegate/arguments.h"
#include "tools/wavegate/console.h"
#include "tools/wavegate/driver/description.h"

namespace wavegate::command {

void inspect(const InspectArguments &arguments) {
  const auto source = loadSource(arguments.source);
  const driver::Job job(*source, source->givenSizes(), driver::UnsetSize::TakesMaximum);
  printDiagnostic(source->warnings());
  printResult(arguments.json ? driver::describeAsJson(job) : driver::describeAsText(job));
}

} // namespace wavegate::command
