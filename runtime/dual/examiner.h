#pragma once

#include "runtime/garble/players.h"
#include "runtime/storage/test_log.h"

#include <sodium/crypto_hash_sha512.h>

#include <deque>

namespace wavegate::dual {

/// Withholds one party's outputs until a test has shown that both executions agree. A test may
/// cover the jobs of several plans, and each ends before the next begins. One thread at a time.
class Examiner {
public:
  struct Terms {
    plan::Party party;
    protocol::SessionId id; ///< Fresh, and the same for both.
    uint64_t jobs = 1;
    uint32_t tests = 1; ///< They divide the jobs evenly. Each has at least one.
    std::span<storage::TestLog> logs;
  };

  /// What a party keeps of a group of jobs, to open the pads after their test.
  struct Pads {
    garble::Labels toSend;  ///< The labels that it chose for its pads on the peer's outputs.
    garble::Labels toCheck; ///< Its labels for 0 of the peer's pads on its own outputs.
  };

  /// The link and the logs outlive this.
  Examiner(transport::Link &link, const Terms &terms);

  [[nodiscard]] uint32_t tests() const { return tests_; }
  /// Of the test that covers this job, counted through all plans: how many jobs it has from there.
  [[nodiscard]] uint64_t jobsLeftInTest(uint64_t job) const;
  [[nodiscard]] uint64_t jobsEnded() const { return jobsEnded_; }

  /// Takes the next group's labels of the padded outputs, by the party that garbled them.
  void hear(const plan::ByParty<garble::Labels> &labels, Pads pads, const crypto::Delta &delta);
  /// Takes that group's own outputs, under the peer's pads. If a test ends here it runs, and every
  /// group that it covers is released. One that fails, or that the peer leaves, is a Fault::Test.
  void withhold(SecretBits outputs, size_t endedJobs, protocol::Release release);

private:
  struct Withheld {
    Withheld(Pads given, const crypto::Delta &offset)
        : pads(std::move(given)), delta({offset.exposeToGarble()}) {}

    Pads pads;
    crypto::Delta delta;
    SecretBits outputs;
    protocol::Release release;
  };

  void beginTest();
  void test();
  void openPads();

  transport::Link &link_;
  const Terms terms_;
  const uint32_t tests_;
  uint64_t jobsEnded_ = 0;
  uint64_t endOfTest_ = 0;
  protocol::SessionId testId_{};
  SecretVector<crypto_hash_sha512_state> hash_{1};
  std::deque<Withheld> withheld_;
};

} // namespace wavegate::dual
