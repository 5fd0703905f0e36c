#pragma once

#include "runtime/protocol/roster.h"
#include "runtime/values/record_list.h"
#include "tools/wavegate/driver/source.h"

namespace wavegate::each {

/// One party's records, and the sizes that each sets.
class Records {
public:
  /// See values::RecordList::append(). Fails if there is no record, or one has the wrong shape or
  /// size, or the source has tiles.
  Records(driver::Source &source, plan::Party party, std::span<const values::Document> documents);

  [[nodiscard]] plan::Party party() const { return party_; }
  [[nodiscard]] uint32_t count() const { return list_.size(); }
  [[nodiscard]] const values::RecordList &list() const { return list_; }
  /// The bits of a record that has padding, in a time that does not follow its true length.
  [[nodiscard]] std::optional<SecretBits> paddedBits(uint32_t record) const;

  /// The sizes of openSizes(). Fails with `conflict` if a record contradicts `common`.
  [[nodiscard]] protocol::SizeTable table(const driver::Source &source, const driver::Sizes &common,
                                          Fault conflict) const;

private:
  void keepPadded(uint32_t record, const SecretBits &bits);

  plan::Party party_;
  values::RecordList list_;
  std::vector<int64_t> sizes_; // As in a SizeTable, over all of the source's sizes.
  std::map<uint32_t, SecretVector<uint8_t>> padded_; // Eight bits to a byte.
  size_t paddedLength_ = 0;
};

/// The sizes that are left to the records, in the order of their names.
[[nodiscard]] std::vector<std::string> openSizes(const driver::Source &source,
                                                 const driver::Sizes &common);

/// Adds a record's row of a SizeTable. Fails with `conflict` if a value differs from an earlier
/// one.
void addRow(driver::Sizes &sizes, std::span<const std::string> names,
            std::span<const int64_t> table, plan::Party party, uint32_t record, Fault conflict);

} // namespace wavegate::each
