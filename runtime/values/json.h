#pragma once

#include "runtime/support/secret.h"

#include <optional>
#include <string>

namespace wavegate::values {

enum class JsonKind : uint8_t { Null, False, True, Number, String, List, Object };

/// The limit on inputs that a JSON text passes, if any.
[[nodiscard]] std::optional<std::string> excessOfJson(std::string_view text);

/// A JSON text, parsed. Unlike a general library's tree, it keeps numbers as they were written and
/// keeps repeated keys, and it wipes itself.
struct JsonTree {
  struct Node {
    JsonKind kind;
    uint32_t size; ///< Bytes of a number or string, elements of a list, keys and values.
    uint32_t at;   ///< Where the bytes start in `characters`, or the node past the last element.
  };

  /// Bad text gives a tree with a `problem`, since the file may yet prove to be of another form.
  [[nodiscard]] static JsonTree parse(std::string_view text, const std::string &name,
                                      size_t firstLine = 1);

  SecretVector<Node> nodes; ///< In the order of the text. A key is a string before its value.
  SecretVector<char> characters;
  std::string problem; ///< A whole message, with its place. Empty for valid JSON.
};

/// One value of a tree that has no problem and outlives it.
class JsonValue {
public:
  explicit JsonValue(const JsonTree &tree, uint32_t index = 0) : tree_(&tree), index_(index) {}

  [[nodiscard]] JsonKind kind() const { return node().kind; }
  [[nodiscard]] size_t size() const { return node().size / (kind() == JsonKind::Object ? 2 : 1); }
  /// Empty but for a number or a string.
  [[nodiscard]] std::string_view text() const {
    return nests() ? "" : std::string_view(tree_->characters.data() + node().at, node().size);
  }
  /// The first element of a list or key of an object. Not to be read if there is none.
  [[nodiscard]] JsonValue first() const { return JsonValue(*tree_, index_ + 1); }
  /// The next element, a key's value, or a value's next key. Not to be read if there is none.
  [[nodiscard]] JsonValue next() const {
    return JsonValue(*tree_, nests() ? node().at : index_ + 1);
  }

private:
  [[nodiscard]] const JsonTree::Node &node() const { return tree_->nodes[index_]; }
  [[nodiscard]] bool nests() const { return kind() >= JsonKind::List; }

  const JsonTree *tree_;
  uint32_t index_;
};

} // namespace wavegate::values
