#include "runtime/values/json.h"

#include "runtime/support/json_shape.h"
#include "runtime/values/input_limits.h"
#include "runtime/values/lines.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace wavegate::values {
namespace {

bool isNumberPart(char c) {
  return isDigit(c) || c == '-' || c == '+' || c == '.' || c == 'e' || c == 'E';
}

/// The string, with its quotes, or the number that starts at `at`; or else nothing.
std::string_view literalAt(std::string_view text, size_t at) {
  if (text[at] == '"')
    return text.substr(at, endOfJsonString(text, at) - at);
  if (!isDigit(text[at]) && text[at] != '-')
    return {};
  return {text.begin() + at,
          std::find_if_not(text.begin() + at, text.end(), [](char c) { return isNumberPart(c); })};
}

bool isPlainInteger(std::string_view literal) {
  literal.remove_prefix(literal.starts_with('-'));
  return consistsOf(literal, [](char c) { return isDigit(c); }) &&
         (literal.size() == 1 || literal.front() != '0');
}

bool hasEscapes(std::string_view literal) { return literal.find('\\') != std::string_view::npos; }

/// The text's shape, with every byte in its place. The parser gets only this, since it neither
/// wipes its copies nor takes integers of any width. It still has to see escapes, to decode them.
SecretVector<char> shapeOf(std::string_view text) {
  SecretVector<char> shape(text.begin(), text.end());
  for (size_t at = 0; at < text.size();) {
    const std::string_view literal = literalAt(text, at);
    const std::span<char> own(&shape[at], std::max<size_t>(literal.size(), 1));
    if (isPlainInteger(literal)) {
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
  constexpr size_t kLongerThanAWord = 16;
  const size_t end = start + literalAt(text, start).size() + kLongerThanAWord;
  return text.substr(0, std::min(text.find_first_not_of(" \t\r\n", end), text.size()) + 1);
}

/// The parser's reason, less its own position and its quotation of the input.
std::string_view reasonOf(const nlohmann::json::exception &error) {
  constexpr int kNumberOverflow = 406;
  if (error.id == kNumberOverflow)
    return "write an integer in full, without an exponent";
  std::string_view message = error.what();
  message = message.substr(0, message.find("; last read"));
  const size_t dash = message.find(" - ");
  return dash == std::string_view::npos ? "syntax error" : message.substr(dash + 3);
}

/// Names the common slips, for which the parser's reason says little. It stopped at `offset`.
const char *hintAt(std::string_view text, size_t offset) {
  const std::string_view rest = text.substr(offset);
  if (rest.starts_with("//") || rest.starts_with("/*") || rest.starts_with('#'))
    return "JSON has no comments";
  if (rest.starts_with("```"))
    return "remove the Markdown fence";
  if (rest.starts_with('\''))
    return "strings take double quotes";
  if ((rest.starts_with(']') || rest.starts_with('}')) &&
      trim(text.substr(0, offset)).ends_with(','))
    return "remove the comma after the last item";
  return nullptr;
}

class TreeBuilder final : public nlohmann::json::json_sax_t {
public:
  TreeBuilder(std::string_view text, const std::string &name, size_t firstLine)
      : text_(text), name_(name), firstLine_(firstLine) {}

  JsonTree build() && {
    const SecretVector<char> shape = shapeOf(text_);
    if (!nlohmann::json::sax_parse(shape.data(), shape.data() + shape.size(), this))
      return {.problem = std::move(tree_.problem)};
    return std::move(tree_);
  }

  bool null() override { return addValue(JsonKind::Null); }
  bool boolean(bool value) override { return addValue(value ? JsonKind::True : JsonKind::False); }
  bool number_integer(int64_t /*masked*/) override { return addNumber(); }
  bool number_unsigned(uint64_t /*masked*/) override { return addNumber(); }
  bool number_float(double /*rounded*/, const std::string & /*written*/) override {
    return addNumber();
  }
  bool string(std::string &value) override { return addValue(JsonKind::String, nextString(value)); }
  bool binary(binary_t & /*value*/) override { return false; } // Never in JSON text.
  bool key(std::string &value) override { return addNode(JsonKind::String, nextString(value)); }
  bool start_object(size_t /*size*/) override { return open(JsonKind::Object); }
  bool start_array(size_t /*size*/) override { return open(JsonKind::List); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool parse_error(size_t bytesRead, const std::string & /*token*/,
                   const nlohmann::json::exception &error) override {
    const size_t offset = std::clamp<size_t>(bytesRead, 1, text_.size() + 1) - 1;
    const Position position = positionOf(text_, offset);
    const char *hint = hintAt(text_, offset);
    tree_.problem =
        fmt::format("{}:{}:{}: not valid JSON: {}", name_, firstLine_ - 1 + position.line,
                    position.column, hint != nullptr ? hint : reasonOf(error));
    return false;
  }

private:
  /// The original of the literal that the parser has just read.
  std::string_view nextLiteral() {
    std::string_view literal;
    for (; literal.empty() && cursor_ < text_.size();
         cursor_ += std::max<size_t>(literal.size(), 1))
      literal = literalAt(text_, cursor_);
    return literal;
  }

  std::string_view nextString(std::string_view decoded) {
    const std::string_view literal = nextLiteral();
    return hasEscapes(literal) ? decoded : literal.substr(1, literal.size() - 2);
  }

  bool addNumber() { return addValue(JsonKind::Number, nextLiteral()); }

  bool addNode(JsonKind kind, std::string_view text) {
    tree_.nodes.push_back(
        {kind, static_cast<uint32_t>(text.size()), static_cast<uint32_t>(tree_.characters.size())});
    tree_.characters.insert(tree_.characters.end(), text.begin(), text.end());
    return true;
  }

  bool addValue(JsonKind kind, std::string_view text = {}) {
    if (!open_.empty())
      ++tree_.nodes[open_.back()].size;
    return addNode(kind, text);
  }

  bool open(JsonKind kind) {
    addValue(kind);
    open_.push_back(tree_.nodes.size() - 1);
    return true;
  }

  bool close() {
    tree_.nodes[open_.back()].at = tree_.nodes.size();
    open_.pop_back();
    return true;
  }

  std::string_view text_;
  const std::string &name_;
  size_t firstLine_;
  size_t cursor_ = 0; // Past the latest literal.
  std::vector<size_t> open_;
  JsonTree tree_;
};

} // namespace

const char *describe(JsonKind kind) {
  constexpr const char *kNames[] = {"null",     "a Boolean", "a Boolean", "a number",
                                    "a string", "a list",    "an object"};
  return kNames[static_cast<size_t>(kind)];
}

JsonTree JsonTree::parse(std::string_view text, const std::string &name, size_t firstLine) {
  if (trim(text).empty())
    return {.problem = fmt::format("{} is empty", name)};
  if (text.size() > kMaxJsonBytes)
    return {.problem = fmt::format("{} is larger than the limit of {} MiB for JSON", name,
                                   kMaxJsonBytes >> 20)};
  const size_t start = trim(text).data() - text.data();
  if (text[start] != '[' && text[start] != '{')
    return TreeBuilder(throughFirstScalar(text, start), name, firstLine).build();
  if (const auto excess = excessOf(text, {kMaxJsonValues, kMaxJsonDepth}))
    return {.problem = fmt::format("{}: {}", name, *excess)};
  return TreeBuilder(text, name, firstLine).build();
}

JsonValue JsonTree::become(JsonKind kind, std::string_view text) {
  nodes = {{kind, static_cast<uint32_t>(text.size()), 0}};
  characters.assign(text.begin(), text.end());
  return JsonValue(*this);
}

} // namespace wavegate::values
