#include "runtime/ot/cot.h"

#include "runtime/support/machine.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

namespace wavegate::ot {
namespace {

uint64_t inWholeWords(uint64_t cots) {
  return (cots + kCotsPerWord - 1) / kCotsPerWord * kCotsPerWord;
}

/// Other uses of silent OT under the same offset must have other ids.
std::array<uint8_t, 32> idOfInputs(Block sessionId) {
  std::array<uint8_t, 32> id = {"wavegate inputs"};
  std::memcpy(&id[sizeof(Block)], &sessionId, sizeof(Block));
  return id;
}

/// Calls `carry` with the labels of each message of flips, the first one's place, and zeros for its
/// bytes.
template <typename Carry>
void eachMessageOfFlips(std::span<Block> labels, Carry carry) {
  constexpr size_t kFlipsPerMessage = 1 << 18;
  for (size_t first = 0; first < labels.size(); first += kFlipsPerMessage) {
    const std::span part = labels.subspan(first, std::min(kFlipsPerMessage, labels.size() - first));
    std::vector<uint8_t> flips((part.size() + 7) / 8);
    carry(part, first, std::span(flips));
  }
}

} // namespace

SecretVector<Block> roomForLabels(size_t count) {
  SecretVector<Block> labels;
  labels.reserve(count);
  // Faults on small pages would take as long as the transfers themselves.
  constexpr size_t kLargePage = 2 << 20;
  void *start = labels.data();
  size_t size = count * sizeof(Block);
  if (std::align(kLargePage, kLargePage, start, size) != nullptr)
    madvise(start, size / kLargePage * kLargePage, MADV_HUGEPAGE);
  labels.resize(count);
  return labels;
}

SilentBytes bytesOfTransfers(uint64_t total) {
  if (total == 0)
    return {};
  if (total < kLeastSilentTransfers)
    return {kSetupBytesOfSender + kCheckBytesOfSender,
            kSetupBytesOfReceiver + bytesOfReceiver(total)};
  const SilentBytes random = silentBytes(inWholeWords(total));
  return {random.ofSender, random.ofReceiver + (total + 7) / 8};
}

// The other half of the cores has gates and TLS to run meanwhile.
RandomCots::RandomCots(Channel &channel, const crypto::Delta *delta, Block sessionId,
                       uint64_t total)
    : silent_(channel, delta, idOfInputs(sessionId),
              {.threads = (usableCores() + 1) / 2, .totalCots = inWholeWords(total)}) {}

void RandomCots::make(std::span<Block> cots) {
  while (!cots.empty()) {
    size_t count = cots.size() / kCotsPerWord * kCotsPerWord;
    if (!spare_.empty()) {
      count = std::min(cots.size(), spare_.size());
      std::copy_n(spare_.begin(), count, cots.begin());
      spare_.erase(spare_.begin(), spare_.begin() + count);
    } else if (count != 0) {
      silent_.makeCots(cots.first(count));
    } else {
      spare_.resize(kCotsPerWord);
      silent_.makeCots(spare_);
    }
    cots = cots.subspan(count);
  }
}

CotSender::CotSender(Channel &channel, const crypto::Delta &delta, Block sessionId, uint64_t total)
    : channel_(channel), delta_(delta), sessionId_(sessionId) {
  if (total >= kLeastSilentTransfers)
    random_.emplace(channel, &delta, sessionId, total);
}

SecretVector<Block> CotSender::offer(size_t count) {
  if (count == 0)
    return {};
  SecretVector<Block> labels = roomForLabels(count);
  if (random_) {
    random_->make(labels);
    eachMessageOfFlips(labels, [&](std::span<Block> part, size_t, std::span<uint8_t> flips) {
      channel_.receive(std::as_writable_bytes(flips));
      for (size_t i = 0; i < part.size(); ++i)
        part[i] = delta_.encode(part[i], flips[i / 8] >> i % 8 & 1);
    });
    return labels;
  }
  const Block &offset = delta_.exposeToGarble();
  if (!extension_)
    extension_.emplace(channel_, offset, receiveBaseKeys(channel_, sessionId_, offset));
  extension_->extend(labels);
  return labels;
}

CotReceiver::CotReceiver(Channel &channel, Block sessionId, uint64_t total)
    : channel_(channel), sessionId_(sessionId) {
  if (total >= kLeastSilentTransfers)
    random_.emplace(channel, nullptr, sessionId, total);
}

SecretVector<Block> CotReceiver::choose(const SecretBits &choices) {
  if (choices.empty())
    return {};
  SecretVector<Block> labels = roomForLabels(choices.size());
  if (random_) {
    random_->make(labels);
    eachMessageOfFlips(labels, [&](std::span<Block> part, size_t first, std::span<uint8_t> flips) {
      for (size_t i = 0; i < part.size(); ++i)
        flips[i / 8] |= (choices[first + i] ^ part[i].colour()) << i % 8;
      channel_.send(std::as_bytes(flips));
    });
    return labels;
  }
  if (!extension_)
    extension_.emplace(channel_, sendBaseKeys(channel_, sessionId_));
  extension_->extend(choices, labels);
  return labels;
}

} // namespace wavegate::ot
