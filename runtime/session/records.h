#pragma once

#include "runtime/protocol/record_lists.h"
#include "runtime/session/foreseen_inputs.h"
#include "runtime/session/request.h"
#include "runtime/values/record_list.h"

namespace wavegate::session {

/// One party's records, and the sizes that each sets. A single run has one.
class Records {
public:
  /// Fails if there is no record, or one has the wrong shape or size. Records that hide a length
  /// are encoded now, before the parties meet, since that takes a time that follows the true one.
  /// So are all if it `fearsPeer`, who could else learn from which sizes make one invalid.
  Records(Source &source, plan::Party party, std::span<const values::Document> documents,
          bool isBatch, bool fearsPeer = false);

  [[nodiscard]] plan::Party party() const { return party_; }
  [[nodiscard]] uint32_t count() const { return isBatch_ ? list_.size() : 1; }
  [[nodiscard]] std::optional<std::string_view> nameOf(uint32_t record) const {
    return isBatch_ ? list_.nameOf(record) : std::nullopt;
  }
  /// It allows guesses at the records, so it must not go to the peer.
  [[nodiscard]] std::string digest() const { return list_.digest(); }
  /// The source's given sizes and, in a single run, those that the input sets.
  [[nodiscard]] const Sizes &known() const { return known_; }
  /// The sizes of openSizes(). Fails with `conflict` if a record contradicts `common`.
  [[nodiscard]] protocol::SizeTable table(const Sizes &common, Fault conflict) const;
  [[nodiscard]] bool hasSequence() const { return spelling_.isSequence; }
  /// Fails if a text would differ from the same letters in FASTA.
  void checkAgainstSequence() const;
  /// Fails if the record does not suit the party's fields.
  [[nodiscard]] PackedBits encode(uint32_t record, const plan::Plan &plan,
                                  std::span<const int64_t> sizes) const;
  /// Fails as encode() does. A single run keeps the bits in place of its text, which is larger.
  void check(uint32_t record, const plan::Plan &plan, std::span<const int64_t> sizes);

private:
  [[nodiscard]] values::Document at(uint32_t record) const {
    return isBatch_ ? list_[record] : single_;
  }
  /// `known` has the sizes that are given, and those that the record sets.
  void keepPadded(uint32_t record, const Sizes &known);

  Source &source_;
  plan::Party party_;
  bool isBatch_;
  values::RecordList list_;
  values::Document single_;
  Sizes known_;
  values::Spelling spelling_;
  std::vector<int64_t> sizes_; // As in a SizeTable, over all of the source's sizes.
  std::map<uint32_t, PackedBits> encoded_;
  std::map<plan::SizeValues, ForeseenInputs> foreseen_; // By the sizes that were known.
  std::map<uint32_t, const ForeseenInputs *> paddedAs_;
};

/// A party's inputs, less any mask.
[[nodiscard]] std::vector<plan::Field> fieldsInFile(std::span<const plan::Field> inputs,
                                                    plan::Party party);

/// The sizes that are left to the records, in the order of their names.
[[nodiscard]] std::vector<std::string> openSizes(const Source &source, const Sizes &common);

/// Adds a record's row of a SizeTable. Fails with `conflict` if a value differs from an earlier
/// one.
void addRow(Sizes &sizes, std::span<const std::string> names, std::span<const int64_t> table,
            plan::Party party, uint32_t record, Fault conflict);

} // namespace wavegate::session
