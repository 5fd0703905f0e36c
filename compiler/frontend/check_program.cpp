// Checks the declarations of each file in turn, and then the program's inputs and outputs.

#include "compiler/frontend/checker.h"
#include "compiler/frontend/constants.h"
#include "compiler/frontend/each_entries.h"
#include "compiler/frontend/exact.h"
#include "compiler/frontend/frontend.h"
#include "compiler/frontend/out_of_memory.h"
#include "compiler/frontend/requirements.h"
#include "compiler/frontend/score_matrix.h"
#include "compiler/frontend/traps.h"

#include <llvm/ADT/StringExtras.h>

namespace wavegate::frontend {
namespace {

constexpr const char *kInputName = "input";

std::optional<int64_t> lookUp(const plan::SizeValues &values, const std::string &name) {
  const auto entry = values.find(name);
  return entry == values.end() ? std::nullopt : std::optional(entry->second);
}

std::string setting(std::string_view optionName, const std::string &name, int64_t value) {
  return option(optionName, fmt::format("{}={}", name, value));
}

void requireSize(std::string_view optionName, const std::string &name, int64_t value) {
  if (value < 0 || value > kMaxExtent)
    fail(Fault::Usage, "{}: a size is from 0 to {}", setting(optionName, name, value), kMaxExtent);
}

void validate(const CheckOptions &options, const ParsedProgram &parsed) {
  std::map<std::string, bool> isSize;
  for (const Declaration *constant : parsed.constants)
    isSize[constant->binding.name.text] |= constant->isSize();
  for (const auto &[name, value] : options.defines) {
    if (!isSize.contains(name))
      fail(Fault::Usage, "{}: the program has no constant '{}'", setting("defines", name, value),
           name);
    if (isSize[name])
      requireSize("defines", name, value);
  }
  for (const auto &[name, text] : options.fractions)
    if (!isSize.contains(name) || isSize[name])
      fail(Fault::Usage, "{}: {}", option("defines", fmt::format("{}={}", name, text)),
           isSize.contains(name) ? "a size is a whole number"
                                 : fmt::format("the program has no constant '{}'", name));
  for (const auto &[name, maximum] : options.maxima) {
    if (!isSize[name])
      fail(Fault::Usage, "{}: the program has no size 'const {};'",
           setting("maxima", name, maximum), name);
    requireSize("maxima", name, maximum);
    if (const std::optional<int64_t> value = lookUp(options.defines, name); value > maximum)
      fail(Fault::Usage, "{} is {}, which is more than {}", name, *value,
           setting("maxima", name, maximum));
  }
}

bool isAlices(const std::string &field) {
  return field.starts_with(plan::keyOf(plan::Party::Alice));
}

/// The fields of the struct `whole`. As in Fairplay, a path is Alice's if it starts with
/// "input.alice" or "output.alice", and Bob's otherwise.
std::vector<plan::Field> fieldsOf(const Type &whole, bool aliceHasAny) {
  std::vector<plan::Field> fields;
  for (size_t i = 0; i < whole.parts.size(); ++i) {
    const bool hers = aliceHasAny && isAlices(whole.names[i]);
    fields.push_back(
        {whole.names[i], hers ? plan::Party::Alice : plan::Party::Bob, whole.parts[i]->toPlan()});
  }
  return fields;
}

/// ResultOfEach gives, as the only input, the exact type of an element of the entry's parameter.
enum class Extent { Whole, OutlineOfInputs, OutlineOfOutputs, ResultOfEach };

class ProgramChecker {
public:
  ProgramChecker(const CheckOptions &options, Diagnostics &diagnostics, const ParsedProgram &parsed,
                 Extent extent)
      : diagnostics_(diagnostics), parsed_(parsed), extent_(extent),
        context_(diagnostics, parsed.fairplay), reporter_(context_.reporter) {
    context_.outline = extent == Extent::OutlineOfInputs || extent == Extent::OutlineOfOutputs;
    // Before the options are set, since they must not reach a constant that the user cannot see.
    for (const auto &library : parsed.root->unseenImports)
      context_.unseenImports.push_back(&checkFile(*library));
    options_ = options;
  }

  Program run() {
    const Module &root = *parsed_.root;
    context_.program.name = root.name;
    FileScope &file = checkFile(root);
    attempt([&] { checkEntry(file); });
    if (filling_ != nullptr && extent_ != Extent::ResultOfEach && diagnostics_.errorCount() == 0)
      attempt([&] { checkFilling(); });
    if (extent_ == Extent::Whole && diagnostics_.errorCount() == 0)
      vetLetterFlow(context_);
    diagnostics_.throwIfErrors();
    return std::move(context_.program);
  }

private:
  FileScope &checkFile(const Module &module) {
    const auto [entry, added] = files_.try_emplace(&module, FileScope{&module});
    FileScope &file = entry->second;
    for (; added && file.clock < module.declarations.size(); ++file.clock)
      checkDeclaration(module.declarations[file.clock], file);
    return file;
  }

  void checkDeclaration(const Declaration &declaration, FileScope &file) {
    const Name &name = declaration.binding.name;
    switch (declaration.kind) {
    case Declaration::Kind::Const: {
      Value value;
      attempt(
          [&] { value = declaration.isSize() ? size(name, file) : constant(declaration, file); });
      if (context_.outline)
        return file.values.define(name, file.clock, std::move(value), reporter_);
      return file.defineConstant(name, std::move(value), reporter_);
    }
    case Declaration::Kind::Type: {
      const Type *type = nullptr;
      attempt([&] { type = Checker(context_, file, kLatest).resolve(*declaration.binding.type); });
      if (const auto *earlier = file.types.findInFileOf(name);
          earlier != nullptr && earlier->meaning != type && !context_.outline)
        reporter_.unlessFairplay(name.range, messages::kReplaced, name.text);
      return file.types.define(name, file.clock, type, reporter_);
    }
    case Declaration::Kind::Circuit:
    case Declaration::Kind::Function:
      return defineFunction(name, function(*declaration.function, file), file);
    case Declaration::Kind::Import:
      return import(checkFile(*declaration.module), file);
    case Declaration::Kind::Matrix: {
      Value value;
      if (!context_.outline)
        attempt([&] {
          const Type *letters = Checker(context_, file, kLatest).resolve(*declaration.binding.type);
          value.expr = tableOf(*declaration.matrix, *letters, declaration.binding, context_);
        });
      return file.values.define(name, file.clock, std::move(value), reporter_);
    }
    case Declaration::Kind::Each:
      return;
    case Declaration::Kind::Require:
      if (extent_ == Extent::Whole)
        attempt([&] { require(declaration, file); });
      return;
    case Declaration::Kind::Filling:
      filling_ = &*declaration.value;
      context_.program.filling = static_cast<char>(filling_->number);
      return;
    }
  }

  void require(const Declaration &declaration, FileScope &file) {
    Stmt stmt{.kind = Stmt::Kind::Require,
              .range = declaration.binding.name.range,
              .exprs = {*declaration.value},
              .text = declaration.binding.name.text};
    const std::optional<bool> holds = Checker(context_, file, kLatest).requirement(stmt.exprs[0]);
    if (!holds)
      context_.program.requirements.push_back(std::move(stmt));
    else if (!*holds)
      reportUnmet(stmt, reporter_);
  }

  void checkFilling() {
    bool holdsText = false;
    for (const plan::Field &field : context_.program.inputs)
      holdsText |= checkFilling(field.type, field.name);
    if (!holdsText)
      reporter_.error(filling_->range, messages::kNothingToFill);
  }

  /// Returns whether `type` holds text.
  bool checkFilling(const plan::Type &type, const std::string &input) {
    bool holdsText = false;
    for (const plan::Type &part : type.parts) {
      const bool isListed = type.kind == plan::Type::Kind::Array;
      if (isListed && part.kind == plan::Type::Kind::Alphabet &&
          part.letters.find(llvm::toUpper(*context_.program.filling)) == std::string::npos)
        reporter_.reject(filling_->range, messages::kFillingNotInAlphabet, input,
                         reporter_.quote(filling_->range), part.letters);
      holdsText |=
          checkFilling(part, input) || (isListed && (part.kind == plan::Type::Kind::Char ||
                                                     part.kind == plan::Type::Kind::Alphabet));
    }
    return holdsText;
  }

  void import(const FileScope &library, FileScope &file) {
    file.values.import(library.values, file.clock, reporter_);
    file.types.import(library.types, file.clock, reporter_);
    file.functions.import(library.functions, file.clock, reporter_);
  }

  Value size(const Name &name, const FileScope &file) {
    Program &program = context_.program;
    if (const auto *earlier = file.values.findInFileOf(name)) {
      reporter_.redefined(name, earlier->name.range);
      throw Rejected{};
    }
    if (const std::optional<int64_t> value = lookUp(options_.defines, name.text);
        value && !context_.outline) {
      program.defined[name.text] = *value;
      return {affineExpr(*value, program.types), true};
    }
    const std::optional<int64_t> maximum =
        context_.outline ? 0 : lookUp(options_.maxima, name.text);
    if (!maximum)
      reporter_.reject(name.range, messages::kSizeUnset, name.text,
                       option("defines", name.text + "=VALUE"),
                       option("maxima", name.text + "=BOUND"));
    program.sizes.push_back({name.text, *maximum});
    context_.sizeNames.push_back(name.text);
    context_.sizeRanges.push_back({0, *maximum});
    return {affineExpr(plan::Affine::variable(program.sizes.size() - 1), program.types), true};
  }

  Value constant(const Declaration &declaration, FileScope &file) {
    const Name &name = declaration.binding.name;
    if (!declaration.value)
      reporter_.reject(name.range, messages::kNeedsValue, name.text);
    Checker checker(context_, file, kLatest);
    const std::optional<int64_t> given = lookUp(options_.defines, name.text);
    const auto fraction = options_.fractions.find(name.text);
    if (!given && fraction == options_.fractions.end())
      return checker.constant(declaration.binding, *declaration.value);
    if (context_.outline)
      return checker.constant(declaration.binding, {.value = exactOf(*given)});
    if (!given ||
        (declaration.binding.type && checker.resolve(*declaration.binding.type)->hasFraction()))
      return overrideFraction(declaration, given ? std::to_string(*given) : fraction->second,
                              checker);

    Value value{affineExpr(*given, context_.program.types), true};
    if (declaration.binding.type)
      retype(value.expr, *checker.resolve(*declaration.binding.type), name.text);
    context_.program.defined[name.text] = *given;
    return value;
  }

  Value overrideFraction(const Declaration &declaration, std::string_view text, Checker &checker) {
    const Binding &binding = declaration.binding;
    const std::string given = option("defines", fmt::format("{}={}", binding.name.text, text));
    const bool isNegative = text.starts_with('-');
    std::optional<Expr> literal = parseFraction(text.substr(isNegative));
    if (!literal || !binding.type || !checker.resolve(*binding.type)->hasFraction())
      fail(Fault::Usage, "{}: {}", given,
           literal ? "only a constant that is declared a Decimal or a float takes a fraction"
                   : "that is not a number");
    if (isNegative)
      literal->value = applyExact(Op::Negate, literal->value);
    literal->range = binding.name.range;
    const Type &type = *checker.resolve(*binding.type);
    if (!type.isFloat()) {
      const llvm::APInt scaled = applyExact(Op::Multiply, literal->value, powerOfTen(type.places));
      const llvm::APInt unit = powerOfTen(literal->number);
      if (!applyExact(Op::Remainder, scaled, unit).isZero() ||
          !fitsIn(applyExact(Op::Divide, scaled, unit), type))
        fail(Fault::Usage, "{}: that is not a value of type '{}', which has {} decimal places",
             given, context_.format(type), type.places);
    }
    if (const std::optional<int64_t> whole = lookUp(options_.defines, binding.name.text))
      context_.program.defined[binding.name.text] = *whole;
    return checker.constant(binding, *literal);
  }

  /// Gives a value from CheckOptions::defines the declared type of its constant.
  void retype(Expr &value, const Type &type, const std::string &name) const {
    const int64_t given = value.value.getSExtValue();
    const bool meansTrue = type.kind == Type::Kind::Boolean && given == 1;
    if (!type.isScalar() || !(fitsIn(value.value, type) || meansTrue))
      fail(Fault::Usage, "{}: that is not a value of type '{}'", setting("defines", name, given),
           context_.format(type));
    value.value = wrapExact(value.value, type);
    value.type = &type;
  }

  Callable function(const Function &syntax, FileScope &file) {
    Callable callable{&syntax, &file, file.clock};
    const bool accepted =
        extent_ != Extent::Whole || attempt([&] {
          requireInferable(syntax, reporter_);
          if (syntax.generics.empty())
            callable.instances[{}] =
                Checker(context_, file, kLatest).function(syntax, {}, syntax.head.name.text);
        });
    return accepted ? callable : Callable{};
  }

  void defineFunction(const Name &name, Callable callable, FileScope &file) {
    if (const auto *earlier = file.functions.findInFileOf(name))
      reporter_.redefined(name, earlier->name.range);
    file.functions.define(name, file.clock, &callables_.emplace_back(std::move(callable)),
                          reporter_);
  }

  void checkEntry(const FileScope &file) {
    const auto *definition = file.functions.find(kEntryName, kLatest);
    if (definition == nullptr)
      reporter_.reject(file.module->name.range, messages::kNoEntry);
    const Callable &callable = *definition->meaning;
    if (callable.syntax == nullptr)
      return;
    const Function &syntax = *callable.syntax;
    if (!syntax.generics.empty() || syntax.parameters.size() > 1)
      reporter_.reject(definition->name.range, messages::kBadEntry);
    if (extent_ != Extent::Whole)
      return outlineEntry(callable);

    Program &program = context_.program;
    program.entry = callable.instances.at({});
    program.outputs =
        partyFields(syntax.head, *program.entry->variables[Function::kResult].type, true);
    if (!syntax.parameters.empty() && !parsed_.each)
      program.inputs =
          inputFields(syntax, *program.entry->variables[Function::kFirstParameter].type);
    if (parsed_.each)
      joinSharesAtEntry(context_);
    if (parsed_.outer)
      splitResultIntoShares(resultThatOuterTakes(), context_);
  }

  /// The records are not yet counted, and the type of one result cannot depend on that.
  plan::Type resultThatOuterTakes() {
    CheckOptions options = options_;
    for (const std::string &size : parsed_.outer->sizeNames)
      options.defines.try_emplace(size, 1);
    return ProgramChecker(options, diagnostics_, *parsed_.outer, Extent::ResultOfEach)
        .run()
        .inputs.at(0)
        .type;
  }

  void outlineEntry(const Callable &entry) {
    Checker checker(context_, *entry.file, entry.time);
    const Function &syntax = *entry.syntax;
    Program &program = context_.program;
    if (extent_ == Extent::OutlineOfOutputs)
      program.outputs = partyFields(syntax.head, *checker.resolve(*syntax.head.type), true);
    else if (extent_ == Extent::ResultOfEach)
      program.inputs = {{.type = checker.resolve(syntax.parameters[0].type->parts[0])->toPlan()}};
    else if (parsed_.each)
      program.inputs = fieldsOfShares(*checker.resolve(*syntax.parameters[0].type), program.types);
    else if (!syntax.parameters.empty())
      program.inputs = inputFields(syntax, *checker.resolve(*syntax.parameters[0].type));
  }

  std::vector<plan::Field> inputFields(const Function &entry, const Type &type) {
    const Binding &parameter = entry.parameters[0];
    const bool named = parameter.name.text == kInputName;
    if (!named && std::ranges::any_of(type.names, isAlices))
      reporter_.unlessFairplay(parameter.name.range, messages::kInputMisnamed);
    return partyFields(parameter, type, named);
  }

  std::vector<plan::Field> partyFields(const Binding &whole, const Type &type, bool aliceHasAny) {
    if (type.kind != Type::Kind::Struct)
      reporter_.reject(whole.type->range, messages::kBadEntry);
    std::vector<plan::Field> fields = fieldsOf(type, aliceHasAny);
    for (size_t i = 0; i < fields.size(); ++i)
      if (!isAlices(fields[i].name) && !fields[i].name.starts_with(plan::keyOf(plan::Party::Bob)))
        reporter_.unlessFairplay(context_.fields.at(&type)[i].range, messages::kUnnamedParty,
                                 fields[i].name);
    return fields;
  }

  CheckOptions options_;
  Diagnostics &diagnostics_;
  const ParsedProgram &parsed_;
  Extent extent_;
  Context context_;
  Reporter &reporter_;
  std::map<const Module *, FileScope> files_;
  std::deque<Callable> callables_;
  const Expr *filling_ = nullptr;
};

} // namespace

std::vector<plan::Field> outlineInputs(const ParsedProgram &parsed, Diagnostics &diagnostics,
                                       const plan::SizeValues &defines) {
  return unlessOutOfMemory([&] {
    return ProgramChecker({defines}, diagnostics, parsed, Extent::OutlineOfInputs).run().inputs;
  });
}

std::vector<plan::Field> outlineOutputs(const ParsedProgram &parsed, Diagnostics &diagnostics) {
  return unlessOutOfMemory([&] {
    return ProgramChecker({}, diagnostics, parsed, Extent::OutlineOfOutputs).run().outputs;
  });
}

Program check(const ParsedProgram &parsed, const CheckOptions &options, Diagnostics &diagnostics) {
  validate(options, parsed);
  Program program = unlessOutOfMemory(
      [&] { return ProgramChecker(options, diagnostics, parsed, Extent::Whole).run(); });
  program.isActive = options.isActive;
  return program;
}

} // namespace wavegate::frontend
