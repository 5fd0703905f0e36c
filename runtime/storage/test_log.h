#pragma once

#include "runtime/storage/state_folder.h"
#include "runtime/support/descriptor.h"

namespace wavegate::storage {

/// The tests of active security with one peer that did not pass. Each test has an empty file from
/// before it can tell the peer anything until it has passed, and locks that while its run lives.
class TestLog {
public:
  /// `peer` is fit to name a folder. Fails with Fault::Test if more than `tolerated` tests have not
  /// passed, and with Fault::Machine if the log cannot be written.
  TestLog(const std::string &peer, uint32_t tolerated);

  /// Records a test durably. It fails as the constructor does, since other runs share the log.
  void open();
  /// The open test has passed, and its results are delivered.
  void close();

private:
  void requireFewFailures() const;

  StateFolder folder_;
  uint32_t tolerated_;
  std::filesystem::path open_;
  Descriptor lock_;
};

} // namespace wavegate::storage
