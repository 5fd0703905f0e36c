// Checks the declarations of each file in turn, and then the program's inputs and outputs.

#include "compiler/frontend/checker.h"
#include "compiler/frontend/constants.h"
#include "compiler/frontend/exact.h"
#include "compiler/frontend/frontend.h"
#include "compiler/frontend/out_of_memory.h"
#include "compiler/frontend/requirements.h"
#include "compiler/frontend/traps.h"

#include <llvm/ADT/StringExtras.h>

namespace wavegate::frontend {
namespace {

constexpr const char *kEntryName = "output";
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
  for (const Declaration *constant : constantsOf(*parsed.root))
    isSize[constant->binding.name.text] |= constant->isSize();
  for (const auto &[name, value] : options.defines) {
    if (!isSize.contains(name))
      fail(Fault::Usage, "{}: the program has no constant '{}'", setting("defines", name, value),
           name);
    if (isSize[name])
      requireSize("defines", name, value);
  }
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

class ProgramChecker {
public:
  ProgramChecker(const CheckOptions &options, Diagnostics &diagnostics, bool fairplay, bool outline)
      : options_(options), diagnostics_(diagnostics), context_(diagnostics, fairplay),
        reporter_(context_.reporter) {
    context_.outline = outline;
  }

  Program run(const Module &root) {
    context_.program.name = root.name;
    FileScope &file = checkFile(root);
    attempt([&] { checkEntry(file); });
    if (filling_ != nullptr && diagnostics_.errorCount() == 0)
      attempt([&] { checkFilling(); });
    if (!context_.outline && diagnostics_.errorCount() == 0)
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
    case Declaration::Kind::Require:
      if (!context_.outline)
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
    if (!given)
      return checker.constant(declaration.binding, *declaration.value);
    if (context_.outline)
      return checker.constant(declaration.binding, {.value = exactOf(*given)});

    Value value{affineExpr(*given, context_.program.types), true};
    if (declaration.binding.type)
      retype(value.expr, *checker.resolve(*declaration.binding.type), name.text);
    context_.program.defined[name.text] = *given;
    return value;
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
        context_.outline || attempt([&] {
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
    if (context_.outline)
      return outlineEntry(callable);

    Program &program = context_.program;
    program.entry = callable.instances.at({});
    program.outputs =
        partyFields(syntax.head, *program.entry->variables[Function::kResult].type, true);
    if (!syntax.parameters.empty())
      program.inputs =
          inputFields(syntax, *program.entry->variables[Function::kFirstParameter].type);
  }

  void outlineEntry(const Callable &entry) {
    if (entry.syntax->parameters.empty())
      return;
    const TypeSyntax &syntax = *entry.syntax->parameters[0].type;
    const Type *type = Checker(context_, *entry.file, entry.time).resolve(syntax);
    context_.program.inputs = inputFields(*entry.syntax, *type);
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

  const CheckOptions &options_;
  Diagnostics &diagnostics_;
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
    return ProgramChecker({defines}, diagnostics, parsed.fairplay, true).run(*parsed.root).inputs;
  });
}

Program check(const ParsedProgram &parsed, const CheckOptions &options, Diagnostics &diagnostics) {
  validate(options, parsed);
  return unlessOutOfMemory([&] {
    return ProgramChecker(options, diagnostics, parsed.fairplay, false).run(*parsed.root);
  });
}

} // namespace wavegate::frontend
