#include "tools/wavegate/driver/source.h"

#include "compiler/compile.h"
#include "compiler/frontend/ast.h"
#include "compiler/large_stack.h"
#include "runtime/formats/circuit_files.h"
#include "runtime/plan/files/plan_files.h"
#include "runtime/support/files.h"
#include "runtime/support/hex.h"
#include "runtime/values/letters.h"
#include "tools/wavegate/driver/grid_tables.h"

#include <algorithm>
#include <mutex>

namespace wavegate::driver {
namespace {

namespace fs = std::filesystem;
using compiler::onLargeStack;

const Origin kDefine{"-D", Fault::Usage};

class ProgramSource : public Source {
public:
  ProgramSource(fs::path path, std::string bytes, const SourceOptions &options)
      : path_(std::move(path)), bytes_(std::move(bytes)), options_(options),
        effort_(options.optimises ? compiler::Effort::Full : compiler::Effort::Plain) {
    // ANTLR's parsers share their caches.
    static std::mutex parser;
    const std::lock_guard alone(parser);
    onLargeStack([&] {
      parsed_ =
          frontend::parse(path_, bytes_, {options.libraryFolders, options.fairplay}, diagnostics_);
    });
    given_.add(options.defines, kDefine);
    sizeNames_ = parsed_.sizeNames;
    filling_ = parsed_.filling;
    maxima_ = options.maxima;
    digest_ = sha256(as_bytes(std::span(parsed_.canonicalText)));
  }

  [[nodiscard]] std::vector<fs::path> importedFiles() const override {
    return parsed_.importedFiles;
  }

  std::shared_ptr<Source> leavingOpen(const plan::SizeValues &maxima) override {
    SourceOptions options = options_;
    options.maxima.insert(maxima.begin(), maxima.end());
    return options.maxima == maxima_ ? shared_from_this() : fromText(bytes_, path_, options);
  }

  std::shared_ptr<const plan::Plan> compile(const Sizes &sizes) override {
    auto result = std::make_shared<plan::Plan>();
    onLargeStack([&] { *result = compiler::compile(check(sizes), diagnostics_, effort_); });
    return result;
  }

  std::string emitLlvm(const Sizes &sizes) override {
    std::string text;
    onLargeStack([&] { text = compiler::emitLlvm(check(sizes), diagnostics_, effort_); });
    return text;
  }

  std::string dumpAfter(std::string_view pass, const Sizes &sizes) override {
    std::string text;
    onLargeStack([&] { text = compiler::dumpAfter(pass, check(sizes), diagnostics_, effort_); });
    return text;
  }

  std::vector<GridTable> tabulate(const Sizes &sizes, const GridQuery &query) override {
    std::vector<GridTable> tables;
    onLargeStack([&] { tables = tabulateGrids(check(sizes), query); });
    return tables;
  }

  std::shared_ptr<const compiler::Trace> trace(const Sizes &sizes) override {
    auto result = std::make_shared<compiler::Trace>();
    onLargeStack([&] { *result = compiler::trace(check(sizes), diagnostics_, effort_); });
    return result;
  }

  [[nodiscard]] std::string warnings() const override {
    return formatDiagnostics(diagnostics_.all());
  }

private:
  const std::vector<plan::Field> &inputs() override {
    if (!outline_)
      onLargeStack([&] { outline_ = frontend::outlineInputs(parsed_, diagnostics_); });
    return *outline_;
  }

  ExactInputs exactInputs() override {
    ExactInputs exact;
    onLargeStack([&] {
      const frontend::Program program = check(given_);
      exact.fields = program.inputs;
      for (const frontend::Size &size : program.sizes)
        exact.sizeNames.push_back(size.name);
    });
    return exact;
  }

  frontend::Program check(const Sizes &sizes) {
    frontend::CheckOptions options{sizes.values(), maxima_};
    std::erase_if(options.defines, [&](const auto &size) { return maxima_.contains(size.first); });
    return frontend::check(parsed_, options, diagnostics_);
  }

  fs::path path_;
  std::string bytes_;
  SourceOptions options_;
  compiler::Effort effort_;
  frontend::Diagnostics diagnostics_;
  frontend::ParsedProgram parsed_;
  std::optional<std::vector<plan::Field>> outline_;
};

/// A plan, or a circuit that was read as one.
class PlanSource : public Source {
public:
  PlanSource(plan::Plan plan, const SourceOptions &options)
      : PlanSource(std::make_shared<const plan::Plan>(std::move(plan)), options) {}

  PlanSource(std::shared_ptr<const plan::Plan> plan, const SourceOptions &options)
      : plan_(std::move(plan)) {
    if (!options.maxima.empty())
      fail(Fault::Usage, "--max applies to a program; a plan or a circuit is already compiled");
    if (!options.optimises)
      fail(Fault::Usage, "-O0 applies to a program; a plan or a circuit is already compiled");
    for (const plan::Size &size : plan_->sizes) {
      sizeNames_.push_back(size.name);
      maxima_[size.name] = size.max;
    }
    for (const auto &[name, value] : options.defines)
      if (!maxima_.contains(name) && !plan_->constants.contains(name))
        fail(Fault::Usage, "-D {}={}: {} is already compiled, and has no size {}", name, value,
             plan_->program, name);
    maximaOrigin_ = "the plan";
    filling_ = plan_->filling;
    given_.add(plan_->constants, {"the plan", Fault::Input});
    given_.add(options.defines, kDefine);
  }

  std::shared_ptr<const plan::Plan> compile(const Sizes & /*sizes*/) override { return plan_; }

  std::string emitLlvm(const Sizes & /*sizes*/) override {
    fail(Fault::Usage, "only a program has LLVM IR; a plan or a circuit is already compiled");
  }

  std::string dumpAfter(std::string_view /*pass*/, const Sizes & /*sizes*/) override {
    fail(Fault::Usage,
         "only a program goes through passes; a plan or a circuit is already compiled");
  }

  std::vector<GridTable> tabulate(const Sizes & /*sizes*/, const GridQuery & /*query*/) override {
    fail(Fault::Usage, "--grid needs the program; a plan or a circuit does not keep its grids");
  }

private:
  const std::vector<plan::Field> &inputs() override { return plan_->inputs; }
  ExactInputs exactInputs() override { return {plan_->inputs, sizeNames_}; }

  std::shared_ptr<const plan::Plan> plan_;
};

std::shared_ptr<Source> recognise(const fs::path &path, const SourceOptions &options) {
  if (plan::isPlan(path))
    return std::make_shared<PlanSource>(plan::loadPlan(path), options);
  if (formats::isCircuit(path)) {
    formats::Netlist netlist = formats::loadCircuit(path);
    netlist.circuit = compiler::shrink(netlist.circuit);
    return std::make_shared<PlanSource>(formats::planOf(std::move(netlist)), options);
  }
  std::string bytes = readFile(path, frontend::kMaxSourceBytes);
  if (!bytes.empty() && bytes[0] >= '0' && bytes[0] <= '9')
    fail(Fault::Input, "{} starts as a circuit does, and a circuit must be a regular file",
         path.string());
  return std::make_shared<ProgramSource>(path, std::move(bytes), options);
}

} // namespace

std::shared_ptr<Source> Source::load(const fs::path &path, const SourceOptions &options) {
  return configured(recognise(path, options), options);
}

std::shared_ptr<Source> Source::fromText(std::string text, const fs::path &name,
                                         const SourceOptions &options) {
  if (text.size() > frontend::kMaxSourceBytes)
    fail(Fault::Input, "{} is larger than the limit of {} bytes", name.string(),
         frontend::kMaxSourceBytes);
  return configured(std::make_shared<ProgramSource>(name, std::move(text), options), options);
}

std::shared_ptr<Source> Source::fromPlan(std::shared_ptr<const plan::Plan> plan,
                                         const SourceOptions &options) {
  return configured(std::make_shared<PlanSource>(std::move(plan), options), options);
}

std::shared_ptr<Source> Source::configured(std::shared_ptr<Source> source,
                                           const SourceOptions &options) {
  source->tiling_ = options.tiling;
  source->garbling_ = options.garbling;
  source->checkLimits(source->givenSizes());
  return source;
}

std::shared_ptr<Source> Source::load(const prepared::Preparation &preparation,
                                     const plan::SizeValues &defines) {
  const prepared::Record &record = preparation.record();
  std::shared_ptr<Source> source =
      std::make_shared<PlanSource>(preparation.loadPlan(), SourceOptions());
  source->given_ = {};
  source->given_.add(record.sizes, {"the preparation", Fault::Input});
  for (const auto &[name, value] : defines)
    if (!record.sizes.contains(name))
      fail(Fault::Usage, "-D {}={}: the preparation was made without it", name, value);
  source->given_.add(defines, kDefine);
  source->tiling_ = {record.tileSlices};
  source->garbling_ = garble::Garbling::BeforeInputs;
  return source;
}

std::vector<plan::Field> Source::inputsOf(plan::Party party) {
  return plan::fieldsOf(inputs(), party);
}

bool Source::takesInput(plan::Party party) { return !inputsOf(party).empty(); }

void Source::addInputSizes(plan::Party party, const values::Document &input, Sizes &sizes,
                           const std::optional<std::string> &inputName) {
  if (input.pad())
    checkPadding(*input.pad());
  sizes.add(values::inferSizes(input, inputsOf(party), sizeNames_),
            {inputName.value_or(fmt::format("{}'s input", plan::nameOf(party))), Fault::Input});
  checkLimits(sizes);
}

void Source::checkPadding(char pad) const {
  if (!filling_)
    fail(Fault::Usage, "--pad needs a program that declares its filling, as the examples named "
                       "padded_*.sfdl do; this one would count the filling as letters");
  if (pad != *filling_)
    fail(Fault::Usage, "--pad must be {}, the filling that the program declares",
         values::describeLetter({&*filling_, 1}));
  // A peer that could set the length would learn from a refusal that the text is longer.
  for (const std::string &name : sizeNames_)
    if (!given_.values().contains(name))
      fail(Fault::Usage, "--pad needs every size to be agreed beforehand; give -D {}=VALUE", name);
}

SecretBits Source::encodePadded(plan::Party party, const values::Document &input) {
  if (!exactInputs_)
    exactInputs_ = exactInputs();
  std::vector<int64_t> sizes;
  for (const std::string &name : exactInputs_->sizeNames)
    sizes.push_back(given_.values().at(name));
  return values::encode(input, plan::fieldsOf(exactInputs_->fields, party), exactInputs_->sizeNames,
                        sizes, filling_);
}

bool Source::isSize(const std::string &name) const {
  return std::ranges::find(sizeNames_, name) != sizeNames_.end();
}

void Source::checkLimits(const Sizes &sizes) const {
  for (const auto &[name, max] : maxima_)
    sizes.requireAtMost(name, max, maximaOrigin_);
}

} // namespace wavegate::driver
