// One party's set, as its file gives it. docs/intersect.md has the rules.
#pragma once

#include "runtime/values/input.h"

#include <deque>

namespace wavegate::values {

/// Of a file of items, both as stored and as inflated.
constexpr size_t kMaxItemFileBytes = size_t{1} << 30;
/// With those that repeat.
constexpr uint32_t kMaxItems = 1 << 27;
constexpr size_t kMaxItemBytes = 1 << 16;
constexpr uint32_t kMaxKmerLetters = 1024;

/// The options that decide which items are equal. Both parties need the same.
struct ItemRules {
  uint32_t kmers = 0;       ///< Their length, if the items are those of sequences.
  bool isCanonical = false; ///< A k-mer is its reverse complement too.
  bool ignoresCase = false; ///< From A to Z.
};

struct ItemOptions : ItemRules {
  std::vector<std::string> columns; ///< By title or, in a table with no header, by number from 1.
  bool keepsRows = false;
  bool isList = false; ///< The lines are known to be items, whatever they look like.
};

/// What items are made of. Those of different shapes would never match.
struct ItemShape {
  enum class Kind : uint32_t { Text, Variant };

  Kind kind = Kind::Text;
  uint32_t columns = 1;
  /// The length of chromosome 1, which tells reference genomes apart, or 0 if a VCF does not say.
  uint64_t genomeMark = 0;
  /// Hashes of the titles of a key of several columns: sorted, and as they were given.
  uint64_t titles = 0;
  uint64_t orderedTitles = 0;
};

/// Items in the order of their file, with any that repeat. None is empty or starts a new line.
class ItemList {
public:
  /// Fails, with the line, if the document could be read in two ways, or passes a limit. An absent
  /// document is empty.
  ItemList(Document document, const ItemOptions &options);
  ItemList(const ItemList &) = delete;
  ItemList &operator=(const ItemList &) = delete;

  /// Keeps one of each item. `firsts` has, for each, the index of the first that equals it. Fails
  /// if rows are kept and those of one item differ, since one would be lost.
  void dropRepeats(std::span<const uint32_t> firsts);
  /// A copy that lasts as long as this.
  [[nodiscard]] std::span<char> keep(std::string_view text);

  SecretVector<std::string_view> items;
  SecretVector<std::string_view> rows; ///< One for each item, if they are kept.
  std::optional<std::string_view> header;
  ItemShape shape;

private:
  Document document_;
  bool hasTable_ = false;
  std::deque<SecretVector<char>> copies_;
};

} // namespace wavegate::values
