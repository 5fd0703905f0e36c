#pragma once

#include "runtime/plan/party.h"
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

  /// Returns false while another run of this `party` has the turn. A run needs it to open a test,
  /// since a cheat could otherwise keep many open, and have a bit from each.
  [[nodiscard]] bool takeTurn(plan::Party party);
  /// Records a test durably. It fails as the constructor does, since other runs share the log.
  void open();
  /// The open test has passed, and its results are delivered. The turn ends.
  void close();
  /// The peer asks again for results that have passed a test, which counts as one left open. Fails
  /// unless that is tolerated too. Of a party's ranks, only one `records` it.
  void allowRepeat(bool records);

private:
  [[nodiscard]] size_t countFailures() const;

  StateFolder folder_;
  uint32_t tolerated_;
  size_t failuresAtStart_ = 0;
  std::filesystem::path open_;
  Descriptor turn_;
  Descriptor lock_; // It ends before the turn, so that the next run sees a failure.
};

} // namespace wavegate::storage
