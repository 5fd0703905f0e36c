#include "runtime/values/json.h"

#include "runtime/support/json_shape.h"
#include "runtime/values/input.h"
#include "runtime/values/lines.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace wavegate::values {
namespace {

/// The string, with its quotes, or the number that starts at `at`; or else nothing.
std::string_view literalAt(std::string_view text, size_t at) {
  if (text[at] == '"')
    return text.substr(at, endOfJsonString(text, at) - at);
  if (!isDigit(text[at]) && text[at] != '-')
    return {};
  const auto inNumber = [](char c) {
    return isDigit(c) || c == '-' || c == '+' || c == '.' || toUpper(c) == 'E';
  };
  return {text.begin() + at, std::find_if_not(text.begin() + at, text.end(), inNumber)};
}

bool isJsonNumber(std::string_view literal) {
  literal.remove_prefix(literal.starts_with('-'));
  const std::string_view whole = takeDigits(literal);
  bool isValid = whole.size() == 1 || (!whole.empty() && whole.front() != '0');
  if (literal.starts_with('.')) {
    literal.remove_prefix(1);
    isValid &= !takeDigits(literal).empty();
  }
  if (literal.starts_with('e') || literal.starts_with('E')) {
    literal.remove_prefix(holdsAny(literal.substr(1, 1), "+-") ? 2 : 1);
    isValid &= !takeDigits(literal).empty();
  }
  return isValid && literal.empty();
}

bool hasEscapes(std::string_view literal) { return holdsAny(literal, "\\"); }

/// The text's shape, with every byte in its place. The parser gets only this, since it neither
/// wipes its copies nor takes numbers of any size. It still has to see escapes, to check them.
SecretVector<char> shapeOf(std::string_view text) {
  SecretVector<char> shape(text.begin(), text.end());
  for (size_t at = 0; at < text.size();) {
    const std::string_view literal = literalAt(text, at);
    const std::span<char> own(&shape[at], std::max<size_t>(literal.size(), 1));
    if (isJsonNumber(literal)) {
      std::fill(own.begin(), own.end(), ' ');
      own.back() = '0';
    } else if (literal.starts_with('"') && !hasEscapes(literal)) {
      std::ranges::replace_if(own, [](uint8_t c) { return c >= ' ' && c < 0x80 && c != '"'; }, 'x');
    } else if (text[at] == '\0') {
      own.front() = '?'; // The parser would take it for the end.
    } else if (isSpace(text[at])) {
      own.front() = ' '; // It spells each line end in eight bytes when it builds a message.
    }
    at += own.size();
  }
  return shape;
}

/// Enough to read a lone scalar, or to see why a long text of another form is not one.
std::string_view throughFirstScalar(std::string_view text, size_t start) {
  constexpr size_t kLongerThanAKeyword = 16;
  const size_t end = start + literalAt(text, start).size() + kLongerThanAKeyword;
  return text.substr(0, std::min(text.find_first_not_of(" \t\r\n", end), text.size()) + 1);
}

/// A common slip, or else the parser's reason, less its position and its quotation of the input.
std::string_view reasonOf(const nlohmann::json::exception &error, std::string_view text,
                          size_t offset) {
  const std::string_view next = text.substr(offset, 1);
  if (text.substr(offset).starts_with("NaN") || text.substr(offset).starts_with("Infinity"))
    return R"(write null for a missing value, and "nan" or "inf" in quotes)";
  if (holdsAny(next, "/#'"))
    return next == "'" ? "strings take double quotes" : "JSON has no comments";
  if (holdsAny(next, "]}") && trim(text.substr(0, offset)).ends_with(','))
    return "remove the comma after the last item";
  std::string_view message = error.what();
  message = message.substr(0, message.find("; last read"));
  const size_t dash = message.find(" - ");
  return dash == std::string_view::npos ? "syntax error" : message.substr(dash + 3);
}

/// Notes where the parser stopped, and why.
struct Checker : nlohmann::detail::json_sax_acceptor<nlohmann::json> {
  // NOLINTNEXTLINE(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)
  bool parse_error(size_t bytesRead, const std::string & /*token*/,
                   const nlohmann::json::exception &error) {
    offset = std::clamp<size_t>(bytesRead, 1, text.size() + 1) - 1;
    reason = reasonOf(error, text, offset);
    return false;
  }

  std::string_view text;
  size_t offset = 0;
  std::string reason;
};

/// The kind of value that starts with this byte. In valid text, no other token has such a byte.
std::optional<JsonKind> kindOpenedBy(char c) {
  if (isDigit(c) || c == '-')
    return JsonKind::Number;
  const size_t kind = std::string_view("nft0\"[{").find(c); // In the order of the kinds.
  return kind == std::string_view::npos ? std::nullopt : std::optional(JsonKind(kind));
}

/// `text` must be valid.
JsonTree treeOf(std::string_view text) {
  JsonTree tree{text};
  std::vector<size_t> open;
  for (uint32_t at = 0; at < text.size(); ++at) {
    if (text[at] == ']' || text[at] == '}') {
      tree.nodes[open.back()].at = tree.nodes.size();
      tree.nodes[open.back()].end = at + 1;
      open.pop_back();
    }
    const std::optional<JsonKind> kind = kindOpenedBy(text[at]);
    if (!kind)
      continue;
    const std::string_view literal = literalAt(text, at);
    at += std::max<size_t>(literal.size(), 1) - 1;
    if (!open.empty())
      ++tree.nodes[open.back()].size;
    if (kind >= JsonKind::List) {
      open.push_back(tree.nodes.size());
      tree.nodes.emplace_back();
    } else if (kind == JsonKind::String && hasEscapes(literal)) {
      const std::string decoded = nlohmann::json::parse(literal).get<std::string>();
      tree.nodes.push_back({uint32_t(decoded.size()), uint32_t(tree.characters.size()), at + 1});
      tree.characters.insert(tree.characters.end(), decoded.begin(), decoded.end());
    }
  }
  return tree;
}

} // namespace

JsonValue::JsonValue(const JsonTree &tree, size_t from, uint32_t nodes)
    : tree_(&tree), start_(from), index_(nodes) {
  for (; start_ < tree.text.size(); ++start_) {
    if (const std::optional<JsonKind> kind = kindOpenedBy(tree.text[start_])) {
      kind_ = *kind;
      literal_ = literalAt(tree.text, start_);
      break;
    }
  }
}

std::string_view JsonValue::text() const {
  if (kind_ != JsonKind::String)
    return literal_;
  return hasEscapes(literal_) ? std::string_view(tree_->characters.data() + node().at, node().size)
                              : literal_.substr(1, literal_.size() - 2);
}

JsonValue JsonValue::next() const {
  if (nests())
    return {*tree_, node().end, node().at};
  return {*tree_, start_ + std::max<size_t>(literal_.size(), 1),
          index_ + (kind_ == JsonKind::String && hasEscapes(literal_))};
}

std::optional<std::string> excessOfJson(std::string_view text) {
  if (text.size() > kMaxFileBytes)
    return fmt::format("it is larger than the limit of {} MiB", kMaxFileBytes >> 20);
  return excessOf(text, {kMaxJsonValues, kMaxJsonDepth, kMaxJsonStringBytes});
}

JsonTree JsonTree::parse(std::string_view text, const std::string &name, size_t firstLine) {
  if (trim(text).empty())
    return {.problem = fmt::format("{} is empty", name)};
  const size_t start = trim(text).data() - text.data();
  const bool nests = text[start] == '[' || text[start] == '{';
  if (!nests && literalAt(text, start).size() > kMaxJsonStringBytes)
    return {.problem =
                fmt::format("{}: it is larger than the limit of {} MiB for one value of JSON", name,
                            kMaxJsonStringBytes >> 20)};
  if (const auto excess = nests ? excessOfJson(text) : std::nullopt)
    return {.problem = fmt::format("{}: {}", name, *excess)};
  Checker checker{{}, nests ? text : throughFirstScalar(text, start)};
  if (const auto shape = shapeOf(checker.text);
      nlohmann::json::sax_parse(shape.data(), shape.data() + shape.size(), &checker))
    return treeOf(checker.text);
  const auto [line, column] = positionOf(text, checker.offset);
  return {.problem = fmt::format("{}:{}:{}: not valid JSON: {}", name, firstLine - 1 + line, column,
                                 checker.reason)};
}

} // namespace wavegate::values
