#pragma once

#include "runtime/plan/plan.h"
#include "runtime/prepared/folder.h"
#include "runtime/prepared/record.h"

namespace wavegate::prepared {

/// One party's side of a preparation while it is written. Unless keep() is called, it removes what
/// it wrote. A full or failing disk is a Fault::Machine.
class Draft {
public:
  /// Makes the party's folder under `root`, or clears one that is spent or unfinished. Fails with
  /// Fault::Usage, changing nothing, if it holds an unused preparation or anything else.
  Draft(const std::filesystem::path &root, plan::Party party);
  Draft(const Draft &) = delete;
  Draft &operator=(const Draft &) = delete;
  ~Draft();

  /// Saves the plan. `version` is that of Wavegate, and the record's id may be empty.
  void describe(Record record, const plan::Plan &plan, std::string_view version);
  /// Fails unless the disk has room for these secrets and, if this is Bob's, for the tables.
  void reserve(uint64_t secretBlocks);
  void appendTables(std::span<const Block> rows);
  /// Makes the preparation usable, and durable.
  void finish(std::string id, std::span<const Block> secrets);
  void keep() { isKept_ = true; }

private:
  void clear() const;
  /// Whole or not at all, and durably.
  void write(const char *name, std::initializer_list<std::span<const std::byte>> parts) const;

  Folder folder_;
  Record record_;
  Descriptor tables_;
  TableChecksum checksum_;
  bool isKept_ = false;
};

} // namespace wavegate::prepared
