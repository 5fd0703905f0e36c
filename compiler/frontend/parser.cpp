// Runs the generated parser, and puts its failures in the user's terms.

#include "compiler/frontend/tree_builder.h"

#include <SfdlLexer.h>

namespace wavegate::frontend {
namespace {

using Generated = lang::SfdlParser;
using antlr4::Token;

/// The rules whose parts nest in our tree, though they stand in a row here.
bool nestsItsParts(const antlr4::ParserRuleContext &rule) {
  const size_t index = rule.getRuleIndex();
  return index == Generated::RuleChain || index == Generated::RuleWidth ||
         index == Generated::RuleOperand || index == Generated::RulePlace ||
         index == Generated::RuleType;
}

/// Bounds the recursion of the generated parser, and stops it in a row that is far too long.
class DepthGuard : public antlr4::tree::ParseTreeListener {
public:
  DepthGuard(TokenText text, Reporter &reporter) : text_(text), reporter_(reporter) {}

  void enterEveryRule(antlr4::ParserRuleContext *rule) override {
    if (++depth_ > kMaxDepth)
      reporter_.reject(text_.rangeOf(rule->start), messages::kTooDeep, kMaxDepth);
    const auto *row = static_cast<antlr4::ParserRuleContext *>(rule->parent);
    if (row != nullptr && row->children.size() > 4 * kMaxDepth && nestsItsParts(*row))
      reporter_.reject(text_.rangeOf(row->start), messages::kTooDeep, kMaxDepth);
  }
  void exitEveryRule(antlr4::ParserRuleContext * /*rule*/) override { --depth_; }
  void visitTerminal(antlr4::tree::TerminalNode * /*node*/) override {}
  void visitErrorNode(antlr4::tree::ErrorNode * /*node*/) override {}

private:
  TokenText text_;
  Reporter &reporter_;
  unsigned depth_ = 0;
};

/// What is known where the parser stops.
struct Failure {
  size_t rule = 0;
  std::string expected;      ///< The one token that would do, in quotes, if there is just one.
  std::string_view previous; ///< The last token that was accepted.
  std::string_view found;
  std::string_view following;
  bool reserved = false; ///< `found` is a reserved word.
};

std::string expectation(const Failure &failure) {
  if ((failure.rule == Generated::RuleDeclaration && failure.previous == "import") ||
      (failure.rule == Generated::RuleImportCircuit && failure.previous == "circuit") ||
      (failure.rule == Generated::RuleImportMatrix && failure.previous == "matrix"))
    return "a file name in double quotes";
  const bool closing = failure.expected == "'}'";
  if (failure.rule == Generated::RuleLibrary || failure.rule == Generated::RuleDeclaration ||
      (failure.rule == Generated::RuleProgram && closing))
    return "'const', 'type', 'function' or 'import'";
  if (failure.rule == Generated::RuleBlock && closing)
    return "a statement or '}'";
  if (failure.rule == Generated::RuleBaseType && closing)
    return "',' or '}'";
  if (!failure.expected.empty())
    return failure.expected;
  switch (failure.rule) {
  case Generated::RuleName:
  case Generated::RuleConstant:
    return "a name";
  case Generated::RuleBaseType:
    return "a type";
  case Generated::RuleFilling:
    return "a letter in single quotes";
  case Generated::RuleStatement:
    return failure.previous == "return" ? "an expression or ';'" : "a statement";
  default:
    return "an expression";
  }
}

/// Advice for habits from other languages, or nothing.
std::string_view remedy(const Failure &failure) {
  const bool wantsAssignment =
      failure.rule == Generated::RuleStatement && failure.expected == "'='";
  if (wantsAssignment && failure.previous == "while")
    return "every loop has public bounds: 'for (i = 0 to N - 1)'";
  if (wantsAssignment && failure.found == "(")
    return "a call is not a statement; assign its result to a variable";
  if (wantsAssignment && (failure.following == "=" || failure.following == failure.found))
    return "write the assignment as 'x += 1;' or 'x = x + 1;'";
  if (failure.rule == Generated::RuleBlock &&
      (failure.found == "Int" || failure.found == "Boolean"))
    return "a variable's declaration starts with 'var'";
  if (failure.expected == "'to'" && failure.found == ";")
    return "write the loop as 'for (i = 0 to N - 1)'";
  if (failure.rule == Generated::RuleVariables && failure.found == "[")
    return "a length belongs to the type, as in 'var Int<8>[4] x;'";
  if (failure.rule == Generated::RuleBaseType && failure.expected == "'>'" &&
      (failure.found == "<<" || failure.found == ">>" || failure.found == "?"))
    return "inside 'Int<...>', shifts and looser operators need parentheses";
  if (failure.rule == Generated::RuleLibrary && failure.found == "program")
    return "an imported file is a list of declarations, with no 'program' around them";
  if (failure.rule == Generated::RuleInfix && failure.previous == "=")
    return "to compare two values, write '=='";
  if (failure.rule == Generated::RuleProgram && failure.found.empty() && !failure.previous.empty())
    return "a '{' above has no '}'";
  if (failure.rule == Generated::RuleName && failure.reserved)
    return "that word is reserved";
  return "";
}

/// Thrown at a syntax error, once it is reported.
struct Stumble {
  size_t token;
};

/// Stops at the first syntax error, since ANTLR's own recovery mostly reports its echoes.
class FirstError : public antlr4::BailErrorStrategy {
public:
  FirstError(TokenText text, Reporter &reporter) : text_(text), reporter_(reporter) {}

  void reportError(antlr4::Parser *parser, const antlr4::RecognitionException &error) override {
    stop(*parser, *error.getOffendingToken());
  }
  Token *recoverInline(antlr4::Parser *parser) override {
    stop(*parser, *parser->getCurrentToken());
  }

private:
  [[noreturn]] void stop(antlr4::Parser &parser, const Token &token) {
    rejectIfMalformed(token);
    antlr4::TokenStream &tokens = *parser.getTokenStream();
    tokens.seek(token.getTokenIndex());
    const Token *previous = tokens.LT(-1);
    const Failure failure = describe(parser, token, previous, *tokens.LT(2));
    const std::string_view advice = remedy(failure);
    // What a line lacks at its end is shown there, not at the start of the next.
    const bool atLineEnd =
        previous != nullptr && failure.expected == "';'" && previous->getLine() < token.getLine();
    if (atLineEnd) {
      const SourceRange last = text_.rangeOf(previous);
      reporter_.error({last.source, last.end, last.end}, messages::kExpectedAfter, failure.expected,
                      reporter_.quote(last));
      throw Stumble{token.getTokenIndex()};
    }
    const bool atEnd = token.getType() == Token::EOF;
    SourceRange range = text_.rangeOf(&token);
    const std::string found =
        atEnd ? "the end of the file" : fmt::format("'{}'", reporter_.quote(range));
    if (atEnd && previous != nullptr)
      range.begin = range.end = text_.rangeOf(previous).end;
    Diagnostics &reported =
        reporter_.error(range, messages::kExpected, expectation(failure), found);
    if (!advice.empty())
      reported.help(advice);
    throw Stumble{token.getTokenIndex()};
  }

  void rejectIfMalformed(const Token &token) {
    const SourceRange range = text_.rangeOf(&token);
    switch (token.getType()) {
    case Generated::OPEN_COMMENT:
      reporter_.reject({range.source, range.begin, range.begin + 2}, messages::kOpenComment);
    case Generated::OPEN_QUOTE:
      reporter_.reject(range, messages::kOpenQuote);
    case Generated::STRAY:
      reporter_.reject(range, static_cast<uint8_t>(text_.text[range.begin]) >= 0x80
                                  ? messages::kNotAscii
                                  : messages::kStray);
    default:
      break;
    }
  }

  Failure describe(antlr4::Parser &parser, const Token &token, const Token *previous,
                   const Token &following) const {
    const antlr4::dfa::Vocabulary &words = parser.getVocabulary();
    const antlr4::misc::IntervalSet expected = parser.getExpectedTokens();
    const std::string_view found = text_.of(&token);
    const size_t rule = parser.getContext()->getRuleIndex();
    // '=' stands for '+=' too, and 'to' for 'downto'.
    const bool isPlain = expected.size() <= (rule == Generated::RuleStatement ? 2 : 1);
    return {.rule = rule,
            .expected = isPlain ? std::string(words.getLiteralName(expected.getMinElement())) : "",
            .previous = previous != nullptr ? text_.of(previous) : "",
            .found = found,
            .following = text_.of(&following),
            .reserved = !found.empty() && std::isalpha(static_cast<uint8_t>(found[0])) != 0};
  }

  TokenText text_;
  Reporter &reporter_;
};

/// The lexer wants valid UTF-8 and counts characters, so it gets a stand-in for each other byte.
std::string asciiOnly(std::string_view text) {
  std::string ascii(text);
  for (char &character : ascii)
    if (static_cast<uint8_t>(character) >= 0x80)
      character = '\x7f';
  return ascii;
}

/// As Module::tokens has them.
void appendTokens(antlr4::tree::ParseTree *part, TokenText text, std::string &joined) {
  if (auto *terminal = dynamic_cast<antlr4::tree::TerminalNode *>(part)) {
    if (terminal->getSymbol()->getType() != Token::EOF)
      joined.append(text.of(terminal->getSymbol())).push_back(' ');
    return;
  }
  const size_t rule = static_cast<antlr4::ParserRuleContext *>(part)->getRuleIndex();
  if (rule != Generated::RuleRequirement && rule != Generated::RuleFilling)
    for (antlr4::tree::ParseTree *child : part->children)
      appendTokens(child, text, joined);
}

/// The statement around a token, if it is plain where that starts and ends.
std::optional<SourceRange> statementAround(size_t at, antlr4::CommonTokenStream &tokens,
                                           TokenText text) {
  tokens.fill();
  const auto word = [&](size_t i) { return i + 1 < tokens.size() ? text.of(tokens.get(i)) : "}"; };
  const auto isBoundary = [&](size_t i) {
    return word(i) == ";" || word(i) == "{" || word(i) == "}";
  };
  size_t first = at;
  while (first > 0 && !isBoundary(first - 1))
    --first;
  int open = 0;
  size_t last = first;
  for (; !isBoundary(last); ++last)
    open += (word(last) == "(") - (word(last) == ")");
  if (first == 0 || word(last) != ";" || open != 0 || word(last + 1) == "else" ||
      word(first) == "else")
    return std::nullopt;
  return text.rangeOf(tokens.get(first)).through(text.rangeOf(tokens.get(last)));
}

/// Fairplay ignores whatever follows a program. That is harmless unless it looks like code.
void vetTextAfter(const Token &closing, antlr4::CommonTokenStream &tokens, TokenText text,
                  Reporter &reporter) {
  tokens.fill();
  const size_t first = closing.getTokenIndex() + 1;
  for (size_t i = first + 1; i < tokens.size(); ++i) {
    const std::string_view word = text.of(tokens.get(i));
    if (word == "{" || (word == ";" && text.of(tokens.get(i - 1)) != "}"))
      return reporter.unlessFairplay(text.rangeOf(tokens.get(first)), messages::kTextAfterProgram);
  }
}

Module parseTokens(antlr4::CommonTokenStream &tokens, TokenText tokenText, FileKind kind,
                   Reporter &reporter) {
  DepthGuard guard(tokenText, reporter);
  Generated parser(&tokens);
  parser.addParseListener(&guard);
  parser.removeErrorListeners();
  parser.setErrorHandler(std::make_shared<FirstError>(tokenText, reporter));
  parser.getInterpreter<antlr4::atn::ParserATNSimulator>()->setPredictionMode(
      antlr4::atn::PredictionMode::SLL);

  Module module;
  if (kind == FileKind::Program) {
    Generated::ProgramContext *program = parser.program();
    module = buildModule(program->name(), program->declaration(), tokenText, reporter);
    appendTokens(program, tokenText, module.tokens);
    vetTextAfter(*program->stop, tokens, tokenText, reporter);
  } else {
    Generated::LibraryContext *library = parser.library();
    module = buildModule(nullptr, library->declaration(), tokenText, reporter);
    appendTokens(library, tokenText, module.tokens);
  }
  return module;
}

} // namespace

// After a syntax error, its statement is blanked out and the text is read again, for further ones.
Module parseModule(uint32_t source, std::string_view text, FileKind kind, Reporter &reporter) {
  const TokenText tokenText{source, text};
  std::string ascii = asciiOnly(text);
  for (bool isWhole = true;; isWhole = false) {
    antlr4::ANTLRInputStream characters(ascii);
    lang::SfdlLexer lexer(&characters);
    antlr4::CommonTokenStream tokens(&lexer);
    try {
      Module module = parseTokens(tokens, tokenText, kind, reporter);
      if (!isWhole)
        throw Rejected{};
      return module;
    } catch (const Stumble &stumble) {
      const std::optional<SourceRange> statement =
          statementAround(stumble.token, tokens, tokenText);
      if (!statement)
        throw Rejected{};
      std::replace_if(
          ascii.begin() + statement->begin, ascii.begin() + statement->end,
          [](char c) { return c != '\n'; }, ' ');
    }
  }
}

} // namespace wavegate::frontend
