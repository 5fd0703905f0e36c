#include "runtime/values/json.h"

#include "runtime/values/input_limits.h"
#include "runtime/values/lines.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace wavegate::values {
namespace {

/// The parser refuses a number too large for a double, which takes 309 digits.
constexpr size_t kLongestParsedNumber = 300;

/// A copy of the text for the parser, with every byte in its place.
struct MaskedText {
  SecretVector<char> bytes;
  std::vector<std::string_view> longNumbers; ///< In order. Each is "0.000..." in `bytes`.
};

bool isNumberPart(char c) {
  return isDigit(c) || c == '-' || c == '+' || c == '.' || c == 'e' || c == 'E';
}

size_t endOfString(std::string_view text, size_t start) {
  size_t at = start + 1;
  while (at < text.size() && text[at] != '"')
    at += text[at] == '\\' ? 2 : 1;
  return at + 1;
}

MaskedText mask(std::string_view text) {
  MaskedText masked{{text.begin(), text.end()}};
  for (size_t at = 0; at < text.size();) {
    if (text[at] == '"') {
      at = endOfString(text, at);
    } else if (isNumberPart(text[at])) {
      const size_t end =
          std::find_if_not(text.begin() + at, text.end(), isNumberPart) - text.begin();
      if (end - at > kLongestParsedNumber) {
        masked.longNumbers.push_back(text.substr(at, end - at));
        std::fill_n(&masked.bytes[at], end - at, '0');
        masked.bytes[at + 1] = '.';
      }
      at = end;
    } else {
      // The parser takes a zero byte for the end, and spells each line end in eight bytes when it
      // builds a message.
      if (text[at] == '\0')
        masked.bytes[at] = '?';
      else if (isSpace(text[at]))
        masked.bytes[at] = ' ';
      ++at;
    }
  }
  return masked;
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
  TreeBuilder(std::string_view text, const std::string &name)
      : text_(text), name_(name), masked_(mask(text)) {}

  JsonTree build() && {
    const char *start = masked_.bytes.data();
    if (!nlohmann::json::sax_parse(start, start + masked_.bytes.size(), this))
      return {.problem = std::move(tree_.problem)};
    return std::move(tree_);
  }

  bool null() override { return addValue(JsonKind::Null); }
  bool boolean(bool value) override { return addValue(value ? JsonKind::True : JsonKind::False); }
  bool number_integer(int64_t value) override {
    return addValue(JsonKind::Number, std::to_string(value));
  }
  bool number_unsigned(uint64_t value) override {
    return addValue(JsonKind::Number, std::to_string(value));
  }
  /// Integers past 64 bits come here too.
  bool number_float(double /*rounded*/, const std::string &written) override {
    if (written.size() > kLongestParsedNumber)
      return addValue(JsonKind::Number, masked_.longNumbers.at(nextLongNumber_++));
    return addValue(JsonKind::Number, written);
  }
  bool string(std::string &value) override { return addValue(JsonKind::String, value); }
  bool binary(binary_t & /*value*/) override { return false; } // Never in JSON text.
  bool key(std::string &value) override { return addNode(JsonKind::String, value); }
  bool start_object(size_t /*size*/) override { return open(JsonKind::Object); }
  bool start_array(size_t /*size*/) override { return open(JsonKind::List); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool parse_error(size_t bytesRead, const std::string & /*token*/,
                   const nlohmann::json::exception &error) override {
    const size_t offset = std::clamp<size_t>(bytesRead, 1, text_.size() + 1) - 1;
    const Position position = positionOf(text_, offset);
    const char *hint = hintAt(text_, offset);
    tree_.problem = fmt::format("{}:{}:{}: not valid JSON: {}", name_, position.line,
                                position.column, hint != nullptr ? hint : reasonOf(error));
    return false;
  }

private:
  bool exceed(size_t limit, std::string_view what) {
    tree_.problem =
        fmt::format("{}: the JSON has more than the limit of {} {}", name_, limit, what);
    return false;
  }

  bool addNode(JsonKind kind, std::string_view text) {
    if (tree_.nodes.size() == kMaxJsonValues)
      return exceed(kMaxJsonValues, "values and keys");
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
    if (open_.size() == kMaxJsonDepth)
      return exceed(kMaxJsonDepth, "levels of nesting");
    const bool added = addValue(kind);
    open_.push_back(tree_.nodes.size() - 1);
    return added;
  }

  bool close() {
    tree_.nodes[open_.back()].at = tree_.nodes.size();
    open_.pop_back();
    return true;
  }

  std::string_view text_;
  const std::string &name_;
  MaskedText masked_;
  size_t nextLongNumber_ = 0;
  std::vector<size_t> open_;
  JsonTree tree_;
};

} // namespace

const char *describe(JsonKind kind) {
  constexpr const char *kNames[] = {"null",     "a Boolean", "a Boolean", "a number",
                                    "a string", "a list",    "an object"};
  return kNames[static_cast<size_t>(kind)];
}

JsonTree JsonTree::parse(std::string_view text, const std::string &name) {
  if (trim(text).empty())
    return {.problem = fmt::format("{} is empty", name)};
  if (text.size() > kMaxJsonBytes)
    return {.problem = fmt::format("{} is larger than the limit of {} MiB for JSON", name,
                                   kMaxJsonBytes >> 20)};
  return TreeBuilder(text, name).build();
}

JsonTree JsonTree::ofString(std::string_view text) {
  return {.nodes = {{JsonKind::String, static_cast<uint32_t>(text.size()), 0}},
          .characters = {text.begin(), text.end()}};
}

} // namespace wavegate::values
