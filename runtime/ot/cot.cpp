#include "runtime/ot/cot.h"

#include <sys/mman.h>

namespace wavegate::ot {
namespace {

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

} // namespace

SecretVector<Block> CotSender::offer(size_t count) {
  if (count == 0)
    return {};
  const Block &offset = delta_.exposeToGarble();
  SecretVector<Block> labels = roomForLabels(count);
  if (!extension_)
    extension_.emplace(channel_, offset, receiveBaseKeys(channel_, sessionId_, offset));
  extension_->extend(labels);
  return labels;
}

SecretVector<Block> CotReceiver::choose(const SecretBits &choices) {
  if (choices.empty())
    return {};
  SecretVector<Block> labels = roomForLabels(choices.size());
  if (!extension_)
    extension_.emplace(channel_, sendBaseKeys(channel_, sessionId_));
  extension_->extend(choices, labels);
  return labels;
}

} // namespace wavegate::ot
