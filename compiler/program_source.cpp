#include "compiler/program_source.h"

#include "compiler/bundled.h"
#include "compiler/frontend/ast.h"
#include "compiler/large_stack.h"
#include "runtime/formats/circuit_files.h"
#include "runtime/plan/files/plan_files.h"
#include "runtime/plan/guards.h"
#include "runtime/support/files.h"
#include "runtime/support/hex.h"
#include "runtime/support/option_names.h"

#include <fmt/ranges.h>

namespace wavegate::compiler {
namespace {

std::string digestOfCircuits(std::span<const std::filesystem::path> importedFiles) {
  std::string digest;
  for (const std::filesystem::path &path : importedFiles) {
    if (!formats::isCircuit(path))
      continue;
    const auto [format, otherFormat] = formats::formatFilesOf(path);
    for (const std::filesystem::path &file : {path, format, otherFormat}) {
      if (!is_regular_file(file))
        continue;
      digest += readFile(file, file_size(file));
      digest = sha256(as_bytes(std::span(digest)));
    }
  }
  return digest;
}

} // namespace

session::Compiled PlanCache::findOr(std::string_view ingredients,
                                    const std::function<session::Compiled()> &compile) {
  constexpr size_t kMostKept = 16;
  std::string key = sha256(as_bytes(std::span(ingredients)));
  std::unique_lock lock(mutex_);
  const auto found =
      std::ranges::find(latestFirst_, key, [](const auto &each) { return each.first; });
  if (found != latestFirst_.end()) {
    latestFirst_.splice(latestFirst_.begin(), latestFirst_, found);
    return found->second;
  }
  lock.unlock();
  session::Compiled compiled = compile();
  lock.lock();
  latestFirst_.emplace_front(std::move(key), compiled);
  latestFirst_.resize(std::min(latestFirst_.size(), kMostKept));
  return compiled;
}

ProgramSource::ProgramSource(std::filesystem::path name, std::string text,
                             const session::SourceOptions &options, Surroundings surroundings,
                             bool isOfEach)
    : Source(options), name_(std::move(name)), text_(std::move(text)),
      surroundings_(std::move(surroundings)),
      effort_(options.optimises ? Effort::Full : Effort::Plain) {
  if (text_.size() > frontend::kMaxSourceBytes)
    fail(Fault::Input, "{} is larger than the limit of {} bytes", name_.string(),
         frontend::kMaxSourceBytes);
  // ANTLR's parsers share their caches.
  static std::mutex parser;
  const std::lock_guard alone(parser);
  onLargeStack([&] {
    file_ = frontend::parse(name_, text_, {surroundings_.libraryFolders, options.fairplay},
                            diagnostics_);
  });
  parsed_ = isOfEach ? file_.each->parsed : file_;
  sizeNames_ = parsed_.sizeNames;
  filling_ = parsed_.filling;
  maxima_ = options.maxima;
  // Under active security each side gives maxima of its own, which must not shape the plan.
  if (!options.isActive)
    open_ = maxima_;
  else if (parsed_.each != nullptr)
    fail(Fault::Usage,
         "a program with 'each' passes shares between its two parts, which a cheat "
         "could change, so it does not suit {}",
         option("security", "active"));
  maximaOrigin_ = option("maxima");
  digest_ = sha256(as_bytes(std::span(parsed_.canonicalText)));
  circuitsDigest_ = digestOfCircuits(parsed_.importedFiles);
  addDefines();
}

frontend::CheckOptions ProgramSource::checkOptionsAt(const session::Sizes &sizes) const {
  frontend::CheckOptions options{sizes.values(), open_, options_.fractions, options_.isActive};
  std::erase_if(options.defines, [&](const auto &size) { return open_.contains(size.first); });
  for (const auto &size : maxima_)
    if (!options.defines.contains(size.first))
      options.maxima.insert(size);
  return options;
}

std::shared_ptr<ProgramSource>
ProgramSource::copyWith(const session::SourceOptions &options) const {
  auto copy = std::make_shared<ProgramSource>(name_, text_, options, surroundings_,
                                              parsed_.outer != nullptr);
  copy->open_.insert(open_.begin(), open_.end());
  return copy;
}

template <typename Use>
auto ProgramSource::withProgram(const session::Sizes &sizes, const Use &use) {
  const std::lock_guard lock(mutex_);
  std::invoke_result_t<Use, const frontend::Program &> result;
  onLargeStack(
      [&] { result = use(frontend::check(parsed_, checkOptionsAt(sizes), diagnostics_)); });
  return result;
}

std::optional<session::Source::Each> ProgramSource::each() {
  const std::lock_guard lock(mutex_);
  if (const frontend::EachProgram *inner = parsed_.each.get(); inner != nullptr && !each_) {
    std::vector<plan::Field> outputs;
    onLargeStack([&] { outputs = frontend::outlineOutputs(parsed_, diagnostics_); });
    each_ = {std::make_shared<ProgramSource>(name_, text_, options_, surroundings_, true),
             inner->party, inner->countName, std::move(outputs)};
  }
  return each_;
}

std::vector<plan::Field> ProgramSource::outlineInputs() {
  const std::lock_guard lock(mutex_);
  if (!outline_)
    onLargeStack(
        [&] { outline_ = frontend::outlineInputs(parsed_, diagnostics_, options_.defines); });
  return *outline_;
}

session::Source::Interface ProgramSource::exactInputs(const session::Sizes &sizes) {
  // A copy takes the messages about sizes that the run may not have.
  const auto copy = sizes.values() == given_.values() ? nullptr : copyWith(options_);
  return (copy ? *copy : *this).withProgram(sizes, [](const frontend::Program &program) {
    Interface exact{program.inputs};
    for (const frontend::Size &size : program.sizes)
      exact.sizeNames.push_back(size.name);
    return exact;
  });
}

std::shared_ptr<session::Source> ProgramSource::leavingOpen(const plan::SizeValues &maxima) {
  plan::SizeValues open = open_;
  open.insert(maxima.begin(), maxima.end());
  if (open == open_)
    return shared_from_this();
  session::SourceOptions wider = options_;
  wider.maxima.insert(maxima.begin(), maxima.end());
  const std::shared_ptr<ProgramSource> copy = copyWith(wider);
  copy->open_ = std::move(open);
  return copy;
}

session::Compiled ProgramSource::compile(const session::Sizes &sizes, plan::Goal goal) {
  // The second party of a local run waits here for the first one's plan.
  const std::lock_guard lock(mutex_);
  const frontend::CheckOptions checked = checkOptionsAt(sizes);
  const std::string ingredients = fmt::format(
      "{} {} {} {} {} {} {} {}; {}; {}; {}", options_.isActive, digest_, circuitsDigest_,
      parsed_.outer != nullptr, options_.fractions, options_.optimises, goal == plan::Goal::Depth,
      options_.fairplay, session::formatValues(checked.defines),
      session::formatValues(checked.maxima), diagnostics_.allSourceText());
  return surroundings_.cache->findOr(ingredients, [&] {
    const auto small = goal == plan::Goal::Size ? nullptr : compile(sizes).plan;
    return withProgram(sizes, [&](const frontend::Program &program) {
      session::Compiled compiled;
      compiled.plan = std::make_shared<plan::Plan>(
          small ? compileShallow(*small, program, diagnostics_, effort_)
                : compiler::compile(program, diagnostics_, effort_, goal, &compiled.unrolledLoops));
      compiled.warnings = warnings();
      return compiled;
    });
  });
}

std::string ProgramSource::emitLlvm(const session::Sizes &sizes) {
  return withProgram(sizes, [&](const frontend::Program &program) {
    return compiler::emitLlvm(program, diagnostics_, effort_);
  });
}

std::string ProgramSource::dumpAfter(std::string_view pass, const session::Sizes &sizes,
                                     plan::Goal goal) {
  return withProgram(sizes, [&](const frontend::Program &program) {
    return compiler::dumpAfter(pass, program, diagnostics_, effort_, goal);
  });
}

Trace ProgramSource::trace(const session::Sizes &sizes) {
  return withProgram(sizes, [&](const frontend::Program &program) {
    return compiler::trace(program, diagnostics_, effort_);
  });
}

std::vector<GridValues> ProgramSource::computeGrids(const session::Sizes &sizes,
                                                    const GridQuery &query) {
  return withProgram(sizes, [&](const frontend::Program &program) {
    return compiler::computeGrids(program, query);
  });
}

std::shared_ptr<session::Source> loadSource(const std::filesystem::path &path,
                                            const session::SourceOptions &options,
                                            const Surroundings &surroundings) {
  for (const std::filesystem::path &library : surroundings.libraryFolders)
    if (const std::optional<std::filesystem::path> bundled = findBundled(library, path))
      return loadSource(*bundled, options, surroundings);
  if (std::error_code unknown; path != "-" && path == path.stem() && !exists(path, unknown))
    fail(Fault::Input, "cannot read {}: no file has that name, and no program of 'wavegate list'",
         path.string());
  if (plan::isPlan(path))
    return session::PlanSource::load(path, options);
  if (formats::isCircuit(path)) {
    formats::Netlist netlist = formats::loadCircuit(path);
    const auto shrunk = surroundings.cache->findOr(plan::digest(formats::planOf(netlist)), [&] {
      netlist.circuit = shrink(netlist.circuit);
      return session::Compiled{std::make_shared<plan::Plan>(formats::planOf(std::move(netlist)))};
    });
    if (!options.isActive)
      return std::make_shared<session::PlanSource>(shrunk.plan, options);
    const auto guarded = std::make_shared<plan::Plan>(*shrunk.plan);
    plan::guardInputs(*guarded);
    return std::make_shared<session::PlanSource>(guarded, options, true);
  }
  std::string text = readFile(path, frontend::kMaxSourceBytes);
  if (!text.empty() && text[0] >= '0' && text[0] <= '9')
    fail(Fault::Input, "{} starts as a circuit does, and a circuit must be a regular file",
         path.string());
  return std::make_shared<ProgramSource>(path, std::move(text), options, surroundings);
}

void requireOpenOrFixed(const session::SourceOptions &options) {
  for (const auto &[name, max] : options.maxima)
    if (options.defines.contains(name))
      fail(Fault::Usage, "{} fixes {} and {} leaves it open; give one of them", option("defines"),
           name, option("maxima"));
}

session::Compiled compileToKeep(session::Source &source, plan::Goal goal) {
  source.refuseEach("a plan");
  if (goal == plan::Goal::Depth && !source.hasShallowPlan())
    fail(Fault::Usage, "{} applies to a program; a plan or a circuit is already compiled",
         option("shallow", "true"));
  return source.compile(source.givenSizes(), goal);
}

session::InputWatch watchGrids(session::Source &source, std::vector<std::string> names,
                               std::vector<GridValues> &grids) {
  if (names.empty())
    return {};
  auto *program = dynamic_cast<ProgramSource *>(&source);
  if (program == nullptr)
    fail(Fault::Usage, "{} needs the program; a plan or a circuit does not keep its grids",
         option("grid"));
  return [program, names = std::move(names), &grids](const session::Sizes &sizes,
                                                     std::span<const int64_t> symbolic,
                                                     const plan::ByParty<SecretBits> &inputs) {
    grids = program->computeGrids(sizes, {names, symbolic, inputs.alice, inputs.bob});
  };
}

} // namespace wavegate::compiler
