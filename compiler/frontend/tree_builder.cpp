#include "compiler/frontend/tree_builder.h"

#include "compiler/frontend/exact.h"
#include "compiler/frontend/operators.h"

namespace wavegate::frontend {
namespace {

using Parser = lang::SfdlParser;
using Rule = antlr4::ParserRuleContext;

/// Enough for the widest scalar. Reading a number takes quadratic time.
constexpr size_t kMaxDigits = 20000;

InfixOperator infixSpelled(std::string_view spelling) {
  return *std::ranges::find(kInfixOperators, spelling, &InfixOperator::spelling);
}

class TreeBuilder {
public:
  TreeBuilder(TokenText text, Reporter &reporter) : text_(text), reporter_(reporter) {}

  Name name(Parser::NameContext *rule) { return {std::string(firstWord(rule)), rangeOf(rule)}; }

  Declaration declaration(Parser::DeclarationContext *rule) {
    if (auto *constant = rule->constant()) {
      Declaration result{Declaration::Kind::Const, constantBinding(constant)};
      if (constant->initializer() != nullptr)
        result.value = initializer(constant->initializer());
      return result;
    }
    if (auto *definition = rule->typeDefinition())
      return {Declaration::Kind::Type, {name(definition->name()), type(definition->type())}};
    if (auto *import = rule->importFile()) {
      const antlr4::Token *path = import->STRING()->getSymbol();
      return {Declaration::Kind::Import, {{unquoted(path), text_.rangeOf(path)}}};
    }
    if (auto *circuit = rule->importCircuit()) {
      const antlr4::Token *path = circuit->STRING()->getSymbol();
      return {Declaration::Kind::Circuit,
              {{unquoted(path), text_.rangeOf(path)}},
              std::nullopt,
              std::make_shared<const Function>(Function{.head = {name(circuit->name())}})};
    }
    if (auto *matrix = rule->importMatrix()) {
      const antlr4::Token *path = matrix->STRING()->getSymbol();
      const Name letters = name(matrix->name(0));
      return {Declaration::Kind::Matrix,
              {name(matrix->name(1)), TypeSyntax{.range = letters.range, .text = letters.text}},
              Expr{.kind = Expr::Kind::Text, .range = text_.rangeOf(path), .name = unquoted(path)}};
    }
    if (auto *each = rule->each()) {
      Parser::ProgramContext *inner = each->program();
      return {.kind = Declaration::Kind::Each,
              .binding = {name(each->name())},
              .inner = std::make_shared<Module>(
                  buildModule(inner->name(), inner->declaration(), text_, reporter_))};
    }
    if (auto *required = rule->requirement()) {
      Stmt stmt = requirement(required);
      return {Declaration::Kind::Require, {{stmt.text, stmt.range}}, std::move(stmt.exprs[0])};
    }
    if (auto *filling = rule->filling())
      return {Declaration::Kind::Filling, {}, letter(filling->LETTER()->getSymbol())};
    auto built = std::make_shared<const Function>(function(rule->function()));
    return {Declaration::Kind::Function, {built->head.name}, std::nullopt, std::move(built)};
  }

private:
  /// The operands and operators of a flat chain, and how far they have been grouped.
  struct Chain {
    std::vector<Parser::OperandContext *> operands;
    std::vector<InfixOperator> operators; ///< Each follows the operand of the same number.
    size_t next = 0;                      ///< The operand being read, or last read.
  };

  SourceRange rangeOf(const Rule *rule) const {
    return text_.rangeOf(rule->start).through(text_.rangeOf(rule->stop));
  }
  std::string_view firstWord(const Rule *rule) const { return text_.of(rule->start); }
  /// The token that follows a rule in its parent.
  std::string_view wordAfter(const Rule *rule) const {
    antlr4::tree::ParseTree *next = std::ranges::find(rule->parent->children, rule)[1];
    return text_.of(static_cast<antlr4::tree::TerminalNode *>(next)->getSymbol());
  }
  Nesting nest(const Rule *rule, size_t levels) {
    return {depth_, levels, text_.rangeOf(rule->start), reporter_};
  }

  std::string unquoted(const antlr4::Token *token) {
    constexpr std::string_view kEscapes = "nrt0\\'\"";
    constexpr std::string_view kMeanings{"\n\r\t\0\\'\"", kEscapes.size()};
    const SourceRange range = text_.rangeOf(token);
    std::string result;
    for (uint32_t at = range.begin + 1; at + 1 < range.end; ++at) {
      char character = text_.text[at];
      if (character == '\\') {
        const size_t escape = kEscapes.find(text_.text[++at]);
        if (escape == std::string_view::npos)
          reporter_.reject({range.source, at - 1, at + 1}, messages::kBadEscape);
        character = kMeanings[escape];
      }
      result += character;
    }
    return result;
  }

  Binding binding(Parser::BindingContext *rule) { return {name(rule->name()), type(rule->type())}; }

  Binding constantBinding(Parser::ConstantContext *rule) {
    if (rule->type() == nullptr)
      return {name(rule->name())};
    return {name(rule->name()), type(rule->type())};
  }

  Expr initializer(Parser::InitializerContext *rule) {
    if (rule->expression() != nullptr)
      return expression(rule->expression());
    Expr list = makeExpr(Expr::Kind::List, rangeOf(rule));
    const std::vector<Parser::InitializerContext *> items = rule->initializer();
    list.operands.reserve(items.size());
    for (auto *item : items)
      list.operands.push_back(initializer(item));
    return list;
  }

  TypeSyntax type(Parser::TypeContext *rule) {
    const std::vector<Parser::SuffixContext *> suffixes = rule->suffix();
    const Nesting nesting = nest(rule, suffixes.size());
    TypeSyntax result = baseType(rule->baseType());
    for (auto *suffix : suffixes) {
      TypeSyntax wrapped{.kind = TypeSyntax::Kind::Optional,
                         .range = result.range.through(rangeOf(suffix))};
      if (suffix->expression() != nullptr) {
        const bool isBounded = suffix->children[1] != suffix->expression();
        wrapped.kind = isBounded ? TypeSyntax::Kind::Bounded : TypeSyntax::Kind::Array;
        wrapped.size = expression(suffix->expression());
      }
      wrapped.parts.push_back(std::move(result));
      result = std::move(wrapped);
    }
    return result;
  }

  TypeSyntax baseType(Parser::BaseTypeContext *rule) {
    const std::string_view word = firstWord(rule);
    TypeSyntax result{.range = rangeOf(rule)};
    if (auto *width = rule->width(0)) {
      result.kind = word == "Int"      ? TypeSyntax::Kind::Int
                    : word == "UInt"   ? TypeSyntax::Kind::UInt
                    : word == "Digest" ? TypeSyntax::Kind::Digest
                                       : TypeSyntax::Kind::Decimal;
      result.size = chain(width, width->operand(), width->arithmetic());
      if (auto *places = rule->width(1))
        result.places = chain(places, places->operand(), places->arithmetic());
    } else if (rule->STRING() != nullptr) {
      result.kind = TypeSyntax::Kind::Alphabet;
      result.text = unquoted(rule->STRING()->getSymbol());
    } else if (word == "Boolean") {
      result.kind = TypeSyntax::Kind::Boolean;
    } else if (word == "enum") {
      result.kind = TypeSyntax::Kind::Enum;
      for (auto *member : rule->name())
        result.names.push_back(name(member));
    } else if (word == "struct") {
      result.kind = TypeSyntax::Kind::Struct;
      for (auto *field : rule->binding()) {
        result.names.push_back(name(field->name()));
        result.parts.push_back(type(field->type()));
      }
    } else {
      result.text = word;
    }
    return result;
  }

  Function function(Parser::FunctionContext *rule) {
    Function result;
    for (auto *each : rule->binding())
      result.parameters.push_back(binding(each));
    result.head = std::move(result.parameters.front());
    result.parameters.erase(result.parameters.begin());
    if (rule->generics() != nullptr)
      for (auto *generic : rule->generics()->name())
        result.generics.push_back(name(generic));
    result.body = block(rule->block());
    result.grids = std::exchange(grids_, {});
    return result;
  }

  Stmt block(Parser::BlockContext *rule) {
    Stmt result{.kind = Stmt::Kind::Block, .range = rangeOf(rule)};
    for (antlr4::tree::ParseTree *child : rule->children) {
      if (auto *statement = dynamic_cast<Parser::StatementContext *>(child))
        appendStatement(statement, result.body);
      else if (auto *required = dynamic_cast<Parser::RequirementContext *>(child))
        result.body.push_back(requirement(required));
    }
    return result;
  }

  Stmt requirement(Parser::RequirementContext *rule) {
    Stmt result{.kind = Stmt::Kind::Require, .range = rangeOf(rule)};
    result.exprs.push_back(expression(rule->expression()));
    result.text = spelled(rule->expression());
    return result;
  }

  /// An expression with the usual spaces, and no comments.
  std::string spelled(antlr4::tree::ParseTree *part) const {
    std::string text;
    if (auto *token = dynamic_cast<antlr4::tree::TerminalNode *>(part))
      text = text_.of(token->getSymbol());
    for (antlr4::tree::ParseTree *child : part->children)
      text += spelled(child);
    if (dynamic_cast<Parser::InfixContext *>(part) != nullptr || text == "?" || text == ":")
      return ' ' + text + ' ';
    return text == "," ? ", " : text;
  }

  /// The body of an `if` or `for`. What it declares gets a block to end with.
  Stmt branch(Parser::StatementContext *rule) {
    Stmt result{.kind = Stmt::Kind::Block, .range = rangeOf(rule)};
    appendStatement(rule, result.body);
    if (rule->variables() != nullptr || rule->constant() != nullptr || rule->grid() != nullptr)
      return result;
    return std::move(result.body.front());
  }

  void appendStatement(Parser::StatementContext *rule, std::vector<Stmt> &list) {
    const Nesting nesting = nest(rule, 1);
    if (auto *inner = rule->block())
      list.push_back(block(inner));
    else if (auto *variables = rule->variables())
      appendVariables(variables, list);
    else if (auto *constant = rule->constant())
      list.push_back(localConstant(constant));
    else if (auto *gridRule = rule->grid())
      list.push_back({.kind = Stmt::Kind::Grid, .range = rangeOf(rule), .number = grid(gridRule)});
    else
      list.push_back(simpleStatement(rule));
  }

  void appendVariables(Parser::VariablesContext *rule, std::vector<Stmt> &list) {
    const TypeSyntax declared = type(rule->type());
    for (auto *variable : rule->variable()) {
      Stmt &added =
          list.emplace_back(Stmt{.kind = Stmt::Kind::Declare, .range = rangeOf(variable)});
      added.declared.push_back({name(variable->name()), declared});
      if (variable->expression() != nullptr)
        added.exprs.push_back(expression(variable->expression()));
    }
  }

  Stmt localConstant(Parser::ConstantContext *rule) {
    Stmt result{.kind = Stmt::Kind::Const, .range = rangeOf(rule)};
    result.declared.push_back(constantBinding(rule));
    if (rule->initializer() != nullptr)
      result.exprs.push_back(initializer(rule->initializer()));
    return result;
  }

  /// An `if`, a `for`, an assignment or a `return`: each keeps its parts in the order written.
  Stmt simpleStatement(Parser::StatementContext *rule) {
    const std::string_view word = firstWord(rule);
    Stmt result{.range = rangeOf(rule)};
    if (word == "if") {
      result.kind = Stmt::Kind::If;
    } else if (word == "for") {
      result.kind = Stmt::Kind::For;
      result.step = wordAfter(rule->expression(0)) == "downto" ? -1 : 1;
    } else if (rule->place() != nullptr) {
      result.kind = Stmt::Kind::Assign;
      if (const std::string_view sign = wordAfter(rule->place()); sign != "=")
        result.update = infixSpelled(sign.substr(0, sign.size() - 1)).op;
    } else {
      result.returns = true;
    }
    const std::vector<Parser::ExpressionContext *> expressions = rule->expression();
    result.exprs.reserve(expressions.size() + 1);
    if (auto *place = rule->place())
      result.exprs.push_back(
          selected(place, place->selector(), [&] { return named(place->name()); }));
    for (auto *each : expressions)
      result.exprs.push_back(expression(each));
    for (auto *each : rule->statement())
      result.body.push_back(branch(each));
    return result;
  }

  uint32_t grid(Parser::GridContext *rule) {
    Grid result{.name = name(rule->name())};
    for (auto *each : rule->dimension())
      result.dimensions.push_back(
          {name(each->name()), {expression(each->expression(0)), expression(each->expression(1))}});
    for (auto *wires : rule->wires()) {
      const TypeSyntax declared = type(wires->type());
      for (auto *wire : wires->name())
        result.declared.push_back({name(wire), declared});
    }
    for (auto *each : rule->slot())
      result.slots.push_back(slot(each));
    grids_.push_back(std::move(result));
    return grids_.size() - 1;
  }

  Slot slot(Parser::SlotContext *rule) {
    Slot result{.range = text_.rangeOf(rule->start)};
    if (rule->expression() != nullptr) {
      result.when = expression(rule->expression());
      auto *closing = static_cast<antlr4::tree::TerminalNode *>(rule->children.rbegin()[1]);
      result.range = result.range.through(text_.rangeOf(closing->getSymbol()));
    }
    result.body = block(rule->block());
    return result;
  }

  Expr expression(Parser::ExpressionContext *rule) {
    const Nesting nesting = nest(rule, 1);
    Parser::ChainContext *first = rule->chain();
    Expr result = chain(first, first->operand(), first->infix());
    if (rule->children.size() == 1)
      return result;
    Expr ifTrue = expression(rule->expression(0));
    Expr ifFalse = expression(rule->expression(1));
    return makeExpr(Expr::Kind::Choice, rangeOf(rule), std::move(result), std::move(ifTrue),
                    std::move(ifFalse));
  }

  template <typename InfixRule>
  Expr chain(const Rule *rule, std::vector<Parser::OperandContext *> operands,
             const std::vector<InfixRule *> &operators) {
    // No grouping can be deeper than the number of operators.
    const Nesting nesting = nest(rule, operators.size());
    Chain flat{std::move(operands)};
    for (const Rule *each : operators) {
      std::string spelling(firstWord(each));
      if (each->stop != each->start)
        spelling += text_.of(each->stop);
      flat.operators.push_back(infixSpelled(spelling));
    }
    return group(flat, 0, 0);
  }

  /// Reads on from a prefix of the next operand while operators are tighter than `level`.
  Expr group(Chain &flat, int level, size_t firstPrefix) {
    Expr left = prefixed(flat, firstPrefix);
    while (flat.next < flat.operators.size() && flat.operators[flat.next].level > level) {
      const InfixOperator infix = flat.operators[flat.next++];
      Expr right = group(flat, infix.level, 0);
      const SourceRange range = left.range.through(right.range);
      left = makeExpr(Expr::Kind::Operation, range, std::move(left), std::move(right));
      left.op = infix.op;
    }
    return left;
  }

  Expr prefixed(Chain &flat, size_t number) {
    Parser::OperandContext *rule = flat.operands[flat.next];
    const auto *prefix = dynamic_cast<Parser::PrefixContext *>(rule->children[number]);
    if (prefix == nullptr)
      return selected(rule, rule->selector(), [&] { return primary(rule->primary()); });
    const Nesting nesting = nest(prefix, 1);
    const std::string_view word = firstWord(prefix);
    Expr operand =
        word == "~" ? group(flat, kBitwiseLevel, number + 1) : prefixed(flat, number + 1);
    const SourceRange range = rangeOf(prefix).through(operand.range);
    Expr result = makeExpr(Expr::Kind::Operation, range, std::move(operand));
    result.op = word == "~" ? Op::Complement : word == "-" ? Op::Negate : Op::Not;
    return result;
  }

  template <typename Base>
  Expr selected(const Rule *rule, const std::vector<Parser::SelectorContext *> &selectors,
                const Base &base) {
    const Nesting nesting = nest(rule, selectors.size());
    Expr result = base();
    for (auto *selector : selectors) {
      const SourceRange range = result.range.through(rangeOf(selector));
      if (auto *field = selector->name()) {
        result = makeExpr(Expr::Kind::Field, range, std::move(result));
        result.name = firstWord(field);
      } else {
        result = makeExpr(Expr::Kind::Element, range, std::move(result),
                          subscript(selector->subscript()));
      }
    }
    return result;
  }

  Expr subscript(Parser::SubscriptContext *rule) {
    const std::vector<Parser::ExpressionContext *> bounds = rule->expression();
    if (bounds.size() == 1)
      return expression(bounds.front());
    return withOperands(makeExpr(Expr::Kind::Span, rangeOf(rule)), bounds);
  }

  Expr withOperands(Expr expr, const std::vector<Parser::ExpressionContext *> &operands) {
    expr.operands.reserve(operands.size());
    for (auto *operand : operands)
      expr.operands.push_back(expression(operand));
    return expr;
  }

  Expr named(Parser::NameContext *rule) {
    return {.kind = Expr::Kind::Name, .range = rangeOf(rule), .name = std::string(firstWord(rule))};
  }

  Expr primary(Parser::PrimaryContext *rule) {
    Expr result;
    if (auto *inner = rule->expression()) {
      result = expression(inner);
      result.parenthesised = true;
    } else if (auto *arguments = rule->arguments()) {
      result = withOperands(named(rule->name()), arguments->expression());
      result.kind = Expr::Kind::Call;
    } else {
      result = rule->name() != nullptr ? named(rule->name()) : literal(rule);
    }
    result.range = rangeOf(rule);
    return result;
  }

  Expr letter(const antlr4::Token *token) {
    const std::string text = unquoted(token);
    const SourceRange range = text_.rangeOf(token);
    if (text.size() != 1 || static_cast<uint8_t>(text[0]) >= 0x80)
      reporter_.reject(range, messages::kBadLetter);
    return {.kind = Expr::Kind::Letter, .range = range, .number = static_cast<uint8_t>(text[0])};
  }

  Expr literal(Parser::PrimaryContext *rule) {
    const std::string_view word = firstWord(rule);
    switch (rule->start->getType()) {
    case Parser::NUMBER:
      if (word.size() > kMaxDigits)
        reporter_.reject(rangeOf(rule), messages::kLongNumber, kMaxDigits);
      return {.kind = Expr::Kind::Constant, .value = parseExact(word)};
    case Parser::FRACTION:
      if (std::optional<Expr> fraction =
              word.size() > kMaxDigits ? std::nullopt : parseFraction(word))
        return *fraction;
      reporter_.reject(rangeOf(rule), messages::kLongFraction, plan::kMaxPlaces);
    case Parser::STRING:
      return {.kind = Expr::Kind::Text, .name = unquoted(rule->start)};
    case Parser::LETTER:
      return letter(rule->start);
    default: // The checker knows `true` and `false` as constants, which are reserved words.
      return {.kind = Expr::Kind::Name, .name = std::string(word)};
    }
  }

  TokenText text_;
  Reporter &reporter_;
  unsigned depth_ = 0;
  std::vector<Grid> grids_; ///< Of the function being built.
};

} // namespace

Module buildModule(Parser::NameContext *name,
                   std::span<Parser::DeclarationContext *const> declarations, TokenText text,
                   Reporter &reporter) {
  TreeBuilder builder(text, reporter);
  Module module;
  if (name != nullptr)
    module.name = builder.name(name);
  module.declarations.reserve(declarations.size());
  for (auto *declaration : declarations)
    module.declarations.push_back(builder.declaration(declaration));
  return module;
}

} // namespace wavegate::frontend
