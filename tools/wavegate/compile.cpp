#include "compiler/compile.h"
#include "runtime/formats/bristol.h"
#include "runtime/formats/circuit_files.h"
#include "runtime/formats/plan_files.h"
#include "tools/wavegate/arguments.h"
#include "tools/wavegate/console.h"
#include "tools/wavegate/driver/participant.h"
#include "tools/wavegate/interruption.h"
#include "tools/wavegate/output_file.h"

namespace wavegate::command {
namespace {

bool goesToStandardOutput(const CompileArguments &arguments) {
  return arguments.output.value_or("-") == "-";
}

/// For the forms in which a size stays symbolic, and so -D would be lost.
std::shared_ptr<driver::Source> loadSymbolic(const SourceArguments &arguments) {
  const driver::SourceOptions options = sourceOptions(arguments);
  for (const auto &[name, max] : options.maxima)
    if (options.defines.contains(name))
      fail(Fault::Usage, "-D fixes {} and --max leaves it open; give one of them", name);
  return driver::Source::load(arguments.path, options);
}

/// In the working folder, named after the source.
std::filesystem::path defaultPlanFolder(const std::filesystem::path &source) {
  if (source == "-" || formats::isPlan(source))
    fail(Fault::Usage, "say where the plan goes, with -o FOLDER");
  return source.filename().replace_extension(".plan");
}

void emitPlan(const CompileArguments &arguments) {
  if (arguments.output == "-")
    fail(Fault::Usage, "a plan is a folder, and cannot go to standard output");
  const std::filesystem::path folder = arguments.output ? std::filesystem::path(*arguments.output)
                                                        : defaultPlanFolder(arguments.source.path);
  const auto source = loadSymbolic(arguments.source);
  const auto plan = source->compile(source->givenSizes());
  printDiagnostic(source->warnings());
  const DeferredStop stop(DeferredStop::Work::Finishes);
  formats::savePlan(*plan, folder, driver::version());
}

void emitLlvm(const CompileArguments &arguments) {
  const OutputFile file(arguments.output.value_or("-"), {"LLVM IR"});
  const auto source = loadSymbolic(arguments.source);
  std::string text = source->emitLlvm(source->givenSizes());
  printDiagnostic(source->warnings());
  file.sealAndWrite(std::move(text));
}

formats::Netlist flattened(const SourceArguments &arguments) {
  const auto source = loadSource(arguments);
  const driver::Job job(*source, source->givenSizes());
  printDiagnostic(source->warnings());
  return formats::flatten(job.plan(), job.schedule());
}

/// A Bristol circuit keeps its own inputs and outputs, so that the result can stand in for it.
void emitBristol(const CompileArguments &arguments) {
  const OutputFile file(arguments.output.value_or("-"), formats::bristolKind());
  formats::Netlist netlist = flattened(arguments.source);
  if (!arguments.revealsOutputs && !formats::bothGetTheSame(netlist))
    fail(Fault::Usage, "Alice and Bob do not have the same output, and a Bristol circuit gives "
                       "every output to both; use --emit shdl, which keeps the owners, or give "
                       "--reveal-outputs");
  if (formats::isCircuit(arguments.source.path)) {
    if (formats::Netlist given = formats::loadCircuit(arguments.source.path); given.isPositional) {
      given.circuit = compiler::shrink(given.circuit);
      netlist = std::move(given);
    }
  }
  file.write(formats::exportBristol(netlist));
}

void requireSourceIsSpared(const CompileArguments &arguments) {
  if (goesToStandardOutput(arguments) || arguments.emit == "plan")
    return;
  const std::filesystem::path source = arguments.source.path;
  std::vector<std::filesystem::path> written = {*arguments.output};
  std::vector<std::filesystem::path> read = {source};
  if (arguments.emit == "shdl")
    written.push_back(formats::formatFilesOf(written[0])[0]);
  if (formats::isCircuit(source))
    std::ranges::copy(formats::formatFilesOf(source), std::back_inserter(read));
  for (const std::filesystem::path &target : written)
    for (const std::filesystem::path &needed : read)
      if (std::error_code unknown;
          equivalent(target, needed, unknown) || weakly_canonical(absolute(target), unknown) ==
                                                     weakly_canonical(absolute(needed), unknown))
        fail(Fault::Usage, "-o would write {}, which belongs to SOURCE; give another name",
             target.string());
}

void emitShdl(const CompileArguments &arguments) {
  if (goesToStandardOutput(arguments))
    return printResult(formats::exportShdl(flattened(arguments.source), {}).circuit);
  formats::requireRoomForShdl(*arguments.output);
  const formats::Netlist netlist = flattened(arguments.source);
  const DeferredStop stop(DeferredStop::Work::Finishes);
  formats::saveShdl(netlist, *arguments.output);
}

} // namespace

void compile(const CompileArguments &arguments) {
  if (arguments.revealsOutputs && arguments.emit != "bristol")
    fail(Fault::Usage, "--reveal-outputs applies only to --emit bristol");
  requireSourceIsSpared(arguments);
  if (arguments.emit == "plan")
    emitPlan(arguments);
  else if (arguments.emit == "llvm")
    emitLlvm(arguments);
  else if (arguments.emit == "shdl")
    emitShdl(arguments);
  else if (arguments.emit == "bristol")
    emitBristol(arguments);
  else
    fail(Fault::Usage, "--emit takes plan, llvm, shdl or bristol, not '{}'", arguments.emit);
}

} // namespace wavegate::command
