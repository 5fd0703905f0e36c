#pragma once

#include "runtime/support/secret.h"

#include <optional>
#include <string>

namespace wavegate::values {

enum class JsonKind : uint8_t { Null, False, True, Number, String, List, Object };

/// The limit on inputs that a JSON text passes, if any.
[[nodiscard]] std::optional<std::string> excessOfJson(std::string_view text);

/// A JSON text, checked and indexed. Unlike a general library's tree, it keeps numbers as they were
/// written and keeps repeated keys, it wipes itself, and a long list of numbers takes no memory.
struct JsonTree {
  /// A list, an object, or a string with escapes. Other values are read from the text.
  struct Node {
    uint32_t size; ///< Bytes of a string, elements of a list, keys and values.
    uint32_t at;   ///< Where the bytes start in `characters`, or the node past the last element.
    uint32_t end;  ///< In the text.
  };

  /// Bad text gives a tree with a `problem`, since the file may yet prove to be of another form.
  /// The text outlives the tree.
  [[nodiscard]] static JsonTree parse(std::string_view text, const std::string &name,
                                      size_t firstLine = 1);

  std::string_view text;
  SecretVector<Node> nodes; ///< In the order of the text.
  SecretVector<char> characters;
  std::string problem; ///< A whole message, with its place. Empty for valid JSON.
};

/// One value of a tree that has no problem and outlives it.
class JsonValue {
public:
  explicit JsonValue(const JsonTree &tree) : JsonValue(tree, 0, 0) {}

  [[nodiscard]] JsonKind kind() const { return kind_; }
  /// Of a list or an object.
  [[nodiscard]] size_t size() const {
    return nests() ? node().size / (kind_ == JsonKind::Object ? 2 : 1) : 0;
  }
  /// Empty but for a number or a string.
  [[nodiscard]] std::string_view text() const;
  /// The first element of a list or key of an object. Not to be read if there is none.
  [[nodiscard]] JsonValue first() const { return {*tree_, start_ + 1, index_ + 1}; }
  /// The next element, a key's value, or a value's next key. Not to be read if there is none.
  [[nodiscard]] JsonValue next() const;

private:
  /// The first value from this place of the text on, before which lie `nodes` nodes.
  JsonValue(const JsonTree &tree, size_t from, uint32_t nodes);

  [[nodiscard]] const JsonTree::Node &node() const { return tree_->nodes[index_]; }
  [[nodiscard]] bool nests() const { return kind_ >= JsonKind::List; }

  const JsonTree *tree_;
  size_t start_;
  uint32_t index_;
  JsonKind kind_ = JsonKind::Null;
  std::string_view literal_; // With its quotes.
};

} // namespace wavegate::values
