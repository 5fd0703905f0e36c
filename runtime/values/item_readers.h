// The readers of items, one for each kind of file.
#pragma once

#include "runtime/values/items.h"
#include "runtime/values/source.h"

namespace wavegate::values {

/// Adds items to a list.
class ItemSink {
public:
  ItemSink(const Source &itemSource, const ItemOptions &itemOptions, ItemList &itemList)
      : source(itemSource), options(itemOptions), list(itemList) {}

  /// Fails if a text from a list or a cell may not be what its owner typed. `format` takes it as it
  /// is. Returns it without the spaces around it.
  [[nodiscard]] std::string_view vet(std::string_view text, std::string_view format,
                                     const Place &place);
  /// Makes room, or fails if there would be too many.
  void expect(size_t more, const Place &place);
  /// Both texts must last as long as the list.
  void add(std::string_view item, std::string_view row, const Place &place);
  /// Fails if most texts seem to have been rewritten by another program.
  void finish(std::string_view format) const;

  const Source &source;
  const ItemOptions &options;
  ItemList &list;

private:
  size_t doubtful_ = 0;
  std::optional<Place> firstDoubtful_;
};

/// "csv" or "tsv" if a file is so named, and else nothing.
[[nodiscard]] std::string_view extensionOfTable(std::string_view name);

void readTableItems(ItemSink &sink);
void readKmers(ItemSink &sink, Format format);
void readVariantItems(ItemSink &sink);

} // namespace wavegate::values
