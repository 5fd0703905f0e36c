#pragma once

#include "compiler/frontend/module.h"

#include <SfdlParser.h>

namespace wavegate::frontend {

/// The text that tokens came from. The lexer takes each byte for one character.
struct TokenText {
  uint32_t source = 0;
  std::string_view text;

  [[nodiscard]] SourceRange rangeOf(const antlr4::Token *token) const {
    const auto begin = static_cast<uint32_t>(std::min(token->getStartIndex(), text.size()));
    return {source, begin, std::max(begin, static_cast<uint32_t>(token->getStopIndex() + 1))};
  }
  [[nodiscard]] std::string_view of(const antlr4::Token *token) const {
    const SourceRange range = rangeOf(token);
    return text.substr(range.begin, range.end - range.begin);
  }
};

/// Turns a parse tree into ours. `name` is null for a library. Throws Rejected at a malformed
/// literal or at nesting beyond kMaxDepth.
[[nodiscard]] Module
buildModule(lang::SfdlParser::NameContext *name,
            std::span<lang::SfdlParser::DeclarationContext *const> declarations, TokenText text,
            Reporter &reporter);

} // namespace wavegate::frontend
