// Calls: of built-ins, of functions, and of generic functions, which are checked once for each
// set of values that calls give their parameters.

#include "compiler/frontend/checker.h"
#include "compiler/frontend/constants.h"
#include "compiler/frontend/exact.h"

namespace wavegate::frontend {
namespace {

constexpr size_t kMaxInstances = 10000;
constexpr std::array<std::string_view, 3> kRoundings = {"round", "floor", "truncate"};

std::optional<Op> builtIn(std::string_view name) {
  if (name == "abs")
    return Op::Abs;
  if (name == "min" || name == "max")
    return name == "min" ? Op::Min : Op::Max;
  return std::nullopt;
}

std::string arguments(size_t count) {
  return fmt::format("{} argument{}", count, count == 1 ? "" : "s");
}

std::optional<size_t> genericNamed(const std::string &name, const Function &function) {
  const auto generic = std::ranges::find(function.generics, name, &Name::text);
  if (generic == function.generics.end())
    return std::nullopt;
  return generic - function.generics.begin();
}

std::optional<size_t> soleGeneric(const std::optional<Expr> &number, const Function &function) {
  return number && number->kind == Expr::Kind::Name ? genericNamed(number->name, function)
                                                    : std::nullopt;
}

/// The generic parameter that is this type itself, or the whole of its width or length.
std::optional<size_t> soleGeneric(const TypeSyntax &syntax, const Function &function) {
  return syntax.kind == TypeSyntax::Kind::Named ? genericNamed(syntax.text, function)
                                                : soleGeneric(syntax.size, function);
}

void markInferable(const TypeSyntax &syntax, const Function &function, std::vector<bool> &marks) {
  for (const auto generic : {soleGeneric(syntax, function), soleGeneric(syntax.places, function)})
    if (generic)
      marks[*generic] = true;
  for (const TypeSyntax &part : syntax.parts)
    markInferable(part, function, marks);
}

std::string spell(const Generic &generic, const Context &context) {
  const auto *number = std::get_if<plan::Affine>(&generic);
  return number != nullptr ? number->format(context.sizeNames)
                           : context.format(*std::get<const Type *>(generic));
}

/// The values that arguments give to generic parameters.
class Inference {
public:
  Inference(const Function &function, Context &context)
      : function_(function), context_(context), values_(function.generics.size()) {}

  void match(const TypeSyntax &syntax, const Type &type, SourceRange argument) {
    const bool wantsArray =
        syntax.kind == TypeSyntax::Kind::Array || syntax.kind == TypeSyntax::Kind::Bounded;
    if (syntax.places && type.form == Type::Form::Decimal && type.kind != Type::Kind::Exact)
      bind(soleGeneric(syntax.places, function_), plan::Affine(type.places), argument);
    if (syntax.kind == TypeSyntax::Kind::Bounded && type.form == Type::Form::Bounded) {
      match(syntax, *type.parts[0], argument);
    } else if (syntax.kind == TypeSyntax::Kind::Optional) {
      if (type.form == Type::Form::Optional)
        match(syntax.parts[0], *type.parts[0], argument);
    } else if (syntax.kind == TypeSyntax::Kind::Named) {
      if (type.kind != Type::Kind::Exact)
        bind(soleGeneric(syntax, function_), &type, argument);
    } else if (wantsArray && type.kind != Type::Kind::Array && soleGeneric(syntax, function_)) {
      context_.reporter.reject(argument, messages::kWantsArray, context_.format(type));
    } else if (wantsArray && type.kind == Type::Kind::Array) {
      match(syntax.parts[0], type.element(), argument);
      // A negative length counts as zero, which no affine value can say.
      if (soleGeneric(syntax, function_) && type.length.range(context_.sizeRanges).low < 0)
        Folder(context_, "a generic length that may be negative")
            .rejectSymbolic(type.length, argument);
      bind(soleGeneric(syntax, function_), type.length, argument);
    } else if (syntax.kind == TypeSyntax::Kind::Struct && type.kind == Type::Kind::Struct) {
      for (size_t i = 0; i < std::min(syntax.parts.size(), type.parts.size()); ++i)
        match(syntax.parts[i], *type.parts[i], argument);
    } else if (!wantsArray && type.kind != Type::Kind::Exact && !type.symbolic) {
      bind(soleGeneric(syntax, function_), plan::Affine(type.bits), argument);
    }
  }

  [[nodiscard]] std::vector<Generic> values(const Expr &call) const {
    std::vector<Generic> result;
    for (size_t i = 0; i < values_.size(); ++i) {
      if (!values_[i])
        context_.reporter.reject(call.range, messages::kCannotInfer, function_.generics[i].text,
                                 call.name);
      result.push_back(*values_[i]);
    }
    return result;
  }

private:
  void bind(std::optional<size_t> generic, const Generic &value, SourceRange argument) {
    if (!generic)
      return;
    std::optional<Generic> &known = values_[*generic];
    if (known && *known != value)
      context_.reporter.reject(argument, messages::kGenericConflict,
                               function_.generics[*generic].text, spell(value, context_),
                               spell(*known, context_));
    known = value;
  }

  const Function &function_;
  Context &context_;
  std::vector<std::optional<Generic>> values_;
};

} // namespace

void requireInferable(const Function &syntax, Reporter &reporter) {
  std::vector<bool> marks(syntax.generics.size());
  for (const Binding &parameter : syntax.parameters)
    markInferable(*parameter.type, syntax, marks);
  for (size_t i = 0; i < marks.size(); ++i)
    if (!marks[i])
      reporter.reject(syntax.generics[i].range, messages::kGenericUnused, syntax.generics[i].text);
}

void Checker::checkCall(Expr &expr, const Type *context) {
  const auto *definition = scope_.file().functions.find(expr.name, scope_.time());
  if (definition == nullptr) {
    if (checkReduction(expr) || checkFloatCall(expr))
      return;
    if (const auto *mode = std::ranges::find(kRoundings, expr.name); mode != kRoundings.end())
      return checkRounding(expr, mode - kRoundings.begin());
    if (const std::optional<Op> op = builtIn(expr.name))
      return checkBuiltIn(expr, *op, context);
    rejectCallee(expr);
  }
  Callable &callable = *definition->meaning;
  if (callable.syntax == nullptr)
    throw Rejected{};
  if (const size_t count = callable.syntax->parameters.size(); count != expr.operands.size()) {
    reporter_
        .error(expr.range, messages::kArgumentCount, expr.name, arguments(count),
               expr.operands.size())
        .note(definition->name.range, "it is defined here");
    throw Rejected{};
  }

  expr.callee = instance(callable, inferGenerics(*callable.syntax, expr), expr);
  if (grid_ && expr.callee->reachesGrid)
    reporter_.reject(expr.range, messages::kGridThroughCall, expr.name);
  function_.reachesGrid |= expr.callee->reachesGrid;
  for (size_t i = 0; i < expr.operands.size(); ++i) {
    const Type &parameter = *expr.callee->variables[Function::kFirstParameter + i].type;
    if (expr.operands[i].type == nullptr)
      check(expr.operands[i], &parameter);
    // Other arguments chose this width, so the caller may not know it.
    if (const Expr &given = expr.operands[i];
        !callable.syntax->generics.empty() && given.kind == Expr::Kind::Constant &&
        parameter.isScalar() && parameter.kind != Type::Kind::Boolean && !parameter.hasFraction() &&
        !given.type->hasFraction() && !fitsIn(given.value, parameter))
      reporter_.error(given.range, messages::kArgumentWraps, formatExact(given.value),
                      context_.format(parameter), formatExact(wrapExact(given.value, parameter)));
    convert(expr.operands[i], parameter);
  }
  expr.type = expr.callee->variables[Function::kResult].type;
}

void Checker::checkBuiltIn(Expr &expr, Op op, const Type *context) {
  const size_t count = expr.operands.size();
  if (op == Op::Abs ? count != 1 : count < 2) {
    checkPeers(expr.operands, nullptr);
    reporter_.reject(expr.range, messages::kArgumentCount, expr.name,
                     op == Op::Abs ? arguments(1) : "an array, or 2 or more arguments", count);
  }
  expr.kind = Expr::Kind::Operation;
  expr.op = op;
  checkOperation(expr, context);
}

void Checker::rejectCallee(const Expr &call) {
  if (call.name == function_.head.name.text)
    reporter_.reject(call.range, messages::kRecursion, call.name);
  for (const Declaration &later : scope_.file().module->declarations) {
    if (later.kind == Declaration::Kind::Function && later.binding.name.text == call.name) {
      reporter_.error(call.range, messages::kCalledEarly, call.name)
          .note(later.binding.name.range, "it is defined here");
      throw Rejected{};
    }
  }
  std::vector<std::string> names = scope_.file().functions.all(scope_.time());
  names.insert(names.end(), {"abs", "argmax", "argmin", "max", "min", "round", "sqrt", "sum"});
  reporter_.rejectUnknown({call.name, call.range}, "function", names);
}

const Function *Checker::libraryFunction(const std::string &name,
                                         const std::vector<int64_t> &widths, SourceRange range) {
  std::vector<Generic> values(widths.size());
  std::ranges::transform(widths, values.begin(), [](int64_t bits) { return plan::Affine(bits); });
  for (const FileScope *file : context_.unseenImports)
    if (const auto *found = file->functions.find(name, kLatest);
        found != nullptr && found->meaning->syntax != nullptr)
      return instance(*found->meaning, values, {.range = range, .name = name});
  reporter_.reject(range, messages::kLibraryMissing, name);
}

const Function *Checker::instance(Callable &callable, const std::vector<Generic> &values,
                                  const Expr &call) {
  const auto [entry, added] = callable.instances.try_emplace(values);
  const Function *&checked = entry->second;
  if (added) {
    if (++context_.instances > kMaxInstances)
      reporter_.reject(call.range, messages::kTooManyInstances, kMaxInstances);
    std::string name;
    for (const Generic &value : values)
      name += (name.empty() ? call.name + '<' : ", ") + spell(value, context_);
    name += '>';
    // On the heap, as these frames pile up when one instance needs another.
    const auto checker = std::make_unique<Checker>(context_, *callable.file, callable.time);
    reporter_.enterInstance({name, call.range});
    attempt([&] { checked = checker->function(*callable.syntax, values, name); });
    reporter_.leaveInstance();
  }
  if (checked == nullptr)
    throw Rejected{};
  return checked;
}

/// Checks the arguments that generic parameters are read from. The others wait for their
/// parameter's type, which gives a character literal its meaning.
std::vector<Generic> Checker::inferGenerics(const Function &syntax, Expr &call) {
  Inference inference(syntax, context_);
  for (size_t i = 0; i < call.operands.size(); ++i) {
    const TypeSyntax &parameter = *syntax.parameters[i].type;
    std::vector<bool> marks(syntax.generics.size());
    markInferable(parameter, syntax, marks);
    if (std::ranges::count(marks, true) > 0) {
      check(call.operands[i]);
      inference.match(parameter, *call.operands[i].type, call.operands[i].range);
    }
  }
  return inference.values(call);
}

} // namespace wavegate::frontend
