#include "runtime/dual/examiner.h"

#include "runtime/dual/equality.h"

#include <thread>

namespace wavegate::dual {

Examiner::Examiner(transport::Link &link, const Terms &terms)
    : link_(link), terms_(terms), tests_(std::clamp<uint64_t>(terms.jobs, 1, terms.tests)) {
  if (terms.jobs != 0)
    beginTest();
}

uint64_t Examiner::jobsLeftInTest(uint64_t job) const {
  const uint64_t test = job * tests_ / terms_.jobs;
  return ((test + 1) * terms_.jobs + tests_ - 1) / tests_ - job;
}

void Examiner::beginTest() {
  endOfTest_ = jobsEnded_ + jobsLeftInTest(jobsEnded_);
  testId_ = protocol::deriveId(
      "wavegate test", {as_bytes(std::span(terms_.id)), as_bytes(std::span(&endOfTest_, 1))});
  crypto_hash_sha512_init(hash_.data());
  crypto_hash_sha512_update(hash_.data(), testId_.data(), testId_.size());
}

void Examiner::hear(const plan::ByParty<garble::Labels> &labels, Pads pads,
                    const crypto::Delta &delta) {
  for (const plan::Party garbler : plan::kParties)
    if (const std::span bytes = as_bytes(std::span(labels[garbler])); !bytes.empty())
      crypto_hash_sha512_update(hash_.data(), reinterpret_cast<const uint8_t *>(bytes.data()),
                                bytes.size());
  withheld_.emplace_back(std::move(pads), delta);
}

void Examiner::withhold(SecretBits outputs, size_t endedJobs, protocol::Release release) {
  withheld_.back().outputs = std::move(outputs);
  withheld_.back().release = std::move(release);
  jobsEnded_ += endedJobs;
  if (jobsEnded_ < endOfTest_)
    return;
  test();
  if (jobsEnded_ < terms_.jobs)
    beginTest();
}

void Examiner::test() {
  SecretVector<uint8_t> secret(kSecretBytes);
  crypto_hash_sha512_final(hash_.data(), secret.data());
  const EqualityTest equality(link_, terms_.party, testId_, std::span(secret).first<kSecretBytes>(),
                              [&] {
                                for (storage::TestLog &log : terms_.logs)
                                  for (; !log.takeTurn(terms_.party); link_.check())
                                    std::this_thread::sleep_for(std::chrono::milliseconds(5));
                              });
  for (storage::TestLog &log : terms_.logs)
    log.open();
  try {
    if (!equality.confirm())
      fail(Fault::Test, "the test of active security failed, so the peer cheated or a machine is "
                        "faulty; there is no result, and the peer may have learned one bit of this "
                        "side's input");
    openPads();
  } catch (const Error &error) {
    if (error.fault() != Fault::Peer)
      throw;
    fail(Fault::Test,
         "the test of active security was left open ({}); there is no result, and the peer may "
         "have its own, and one bit more",
         error.what());
  }
  for (; !withheld_.empty(); withheld_.pop_front())
    withheld_.front().release(withheld_.front().outputs);
  for (storage::TestLog &log : terms_.logs)
    log.close();
}

void Examiner::openPads() {
  garble::Labels sent;
  size_t expected = 0;
  for (Withheld &group : withheld_) {
    const garble::Labels labels = std::move(group.pads.toSend);
    sent.insert(sent.end(), labels.begin(), labels.end());
    expected += group.outputs.size();
  }
  garble::Labels received(expected);
  link_.exchange(protocol::kPadLabels, as_bytes(std::span(sent)),
                 as_writable_bytes(std::span(received)));
  for (size_t next = 0; Withheld & group : withheld_) {
    for (size_t i = 0; i < group.outputs.size(); ++i) {
      const std::optional<uint8_t> pad =
          group.delta.decode(group.pads.toCheck[i], received[next++]);
      if (!pad)
        fail(Fault::Test, "the test of active security failed, as the peer opened a pad falsely; "
                          "there is no result, and the peer may have its own");
      group.outputs[i] ^= *pad;
    }
  }
}

} // namespace wavegate::dual
