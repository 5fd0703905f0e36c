#include "compiler/program_source.h"
#include "runtime/formats/bristol.h"
#include "runtime/formats/circuit_files.h"
#include "runtime/plan_views/figures.h"
#include "runtime/plan_views/flatten.h"
#include "tools/report/inspection.h"
#include "tools/wavegate/commands.h"
#include "tools/wavegate/console.h"
#include "tools/wavegate/interruption.h"

namespace wavegate::command {
namespace {

namespace fs = std::filesystem;

bool goesToStandardOutput(const CompileArguments &arguments) {
  return arguments.output.value_or("-") == "-";
}

/// Even our own output must stay if SOURCE needs it. `written` are files, or the folder of a plan.
void requireSpared(const fs::path &file, const std::vector<fs::path> &written) {
  std::vector<fs::path> needed = {file};
  if (formats::isCircuit(file))
    std::ranges::copy(formats::formatFilesOf(file), std::back_inserter(needed));
  std::error_code unknown;
  for (const fs::path &target : written)
    for (const fs::path &part : needed)
      if (const fs::path real = weakly_canonical(absolute(part), unknown);
          equivalent(target, part, unknown) || equivalent(target, real.parent_path(), unknown) ||
          weakly_canonical(absolute(target), unknown) == real)
        fail(Fault::Usage, "-o would write {}, which belongs to SOURCE; give another name",
             target.string());
}

std::vector<fs::path> filesToWrite(const CompileArguments &arguments) {
  if (goesToStandardOutput(arguments))
    return {};
  if (arguments.emit == "shdl")
    return {*arguments.output, formats::formatFilesOf(*arguments.output)[0]};
  return {*arguments.output};
}

void requireImportsAreSpared(const session::Source &source, const std::vector<fs::path> &written) {
  if (const auto *program = dynamic_cast<const compiler::ProgramSource *>(&source))
    for (const fs::path &file : program->importedFiles())
      requireSpared(file, written);
}

/// For the forms in which a size stays symbolic, and so -D would be lost.
std::shared_ptr<session::Source> loadSymbolic(const SourceArguments &arguments) {
  compiler::requireOpenOrFixed(arguments.options);
  return loadSource(arguments);
}

/// In the working folder, named after the source.
fs::path defaultPlanFolder(const fs::path &source) {
  if (source == "-" || plan::isPlan(source))
    fail(Fault::Usage, "say where the plan goes, with -o FOLDER");
  return source.filename().replace_extension(".plan");
}

void emitPlan(const CompileArguments &arguments) {
  if (arguments.output == "-")
    fail(Fault::Usage, "a plan is a folder, and cannot go to standard output");
  const fs::path folder =
      arguments.output ? fs::path(*arguments.output) : defaultPlanFolder(arguments.source.path);
  const auto source = loadSymbolic(arguments.source);
  requireImportsAreSpared(*source, {folder});
  const session::Compiled compiled = compiler::compileToKeep(*source, arguments.goal());
  printWarnings(compiled.warnings);
  const DeferredStop stop(DeferredStop::Work::Finishes);
  plan::savePlan(*compiled.plan, folder, session::version());
}

/// The program as the pass of --dump-after leaves it, or else its LLVM IR.
std::string intermediateText(const CompileArguments &arguments) {
  const auto program =
      dynamic_pointer_cast<compiler::ProgramSource>(loadSymbolic(arguments.source));
  if (!program)
    fail(Fault::Usage, "only a program {}; a plan or a circuit is already compiled",
         arguments.dumpAfter ? "goes through passes" : "has LLVM IR");
  std::string text =
      arguments.dumpAfter
          ? program->dumpAfter(*arguments.dumpAfter, program->givenSizes(), arguments.goal())
          : program->emitLlvm(program->givenSizes());
  printWarnings(program->warnings());
  return text;
}

void emitLlvm(const CompileArguments &arguments) {
  const OutputFile file(arguments.output.value_or("-"), {"LLVM IR"});
  file.sealAndWrite(intermediateText(arguments));
}

formats::Netlist flattened(const CompileArguments &arguments) {
  const auto source = loadSource(arguments.source);
  source->refuseEach("a circuit");
  requireImportsAreSpared(*source, filesToWrite(arguments));
  const report::Inspected job(source, {}, session::UnsetSize::Fails);
  printWarnings(job.warnings());
  return plan::flatten(job.plan(), {job.sizes().begin(), job.sizes().end()});
}

/// A Bristol circuit keeps its own inputs and outputs, so that the result can stand in for it.
void emitBristol(const CompileArguments &arguments) {
  const OutputFile file(arguments.output.value_or("-"), formats::bristolKind());
  formats::Netlist netlist = flattened(arguments);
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

void emitShdl(const CompileArguments &arguments) {
  if (goesToStandardOutput(arguments))
    return printResult(formats::exportShdl(flattened(arguments), {}).circuit);
  formats::requireRoomForShdl(*arguments.output);
  const formats::Netlist netlist = flattened(arguments);
  const DeferredStop stop(DeferredStop::Work::Finishes);
  formats::saveShdl(netlist, *arguments.output);
}

} // namespace

void compile(const CompileArguments &arguments) {
  if (arguments.revealsOutputs && arguments.emit != "bristol")
    fail(Fault::Usage, "--reveal-outputs applies only to --emit bristol");
  if (arguments.isShallow && arguments.emit != "plan")
    fail(Fault::Usage, "--shallow applies only to --emit plan");
  if (arguments.dumpAfter)
    return printResult(intermediateText(arguments));
  // A plan may be saved over itself.
  if (arguments.emit != "plan" || formats::isCircuit(arguments.source.path))
    requireSpared(arguments.source.path, filesToWrite(arguments));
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
