#include "runtime/ot/silent_ot.h"

#include "runtime/crypto/random.h"
#include "runtime/ot/cpu/expander.h"
#include "runtime/ot/cuda/expander.h"
#include "runtime/ot/extension.h"
#include "runtime/ot/iknp.h"

#include <sodium.h>

#include <cstring>

namespace wavegate::ot {
namespace {

uint64_t bootstrapCots(uint64_t totalCots) {
  return totalCots <= kMostPlainCots ? totalCots : kB9.baseSize();
}

/// Random COTs from IKNP. Bit 0 of the offset is 1, so bit 0 can be made to show the choice.
SecretVector<Block> plainCots(Channel &channel, const crypto::Delta *delta, Block sessionId,
                              size_t count) {
  SecretVector<Block> cots(count);
  SecretBits choices(count);
  if (delta != nullptr) {
    const Block &offset = delta->exposeToGarble();
    IknpSender(channel, offset, receiveBaseKeys(channel, sessionId, offset)).extend(cots);
  } else {
    choices = crypto::randomBits(count);
    IknpReceiver(channel, sendBaseKeys(channel, sessionId)).extend(choices, cots);
  }
  for (size_t i = 0; i < count; ++i)
    cots[i] = cots[i].withColour(choices[i]);
  return cots;
}

std::string_view deviceFor(const SilentOt::Options &options) {
  // One thread ends a single iteration before a GPU has its memory.
  return options.device == "cuda" && options.totalCots > kB9.columns() ? "cuda" : "cpu";
}

/// Null if the bootstrap makes all the COTs.
std::unique_ptr<Expander> expanderFor(const SilentKeys &keys, const SilentOt::Options &options) {
  if (options.totalCots <= kMostPlainCots)
    return nullptr;
  if (deviceFor(options) == "cuda")
    return cuda::makeExpander(keys);
  return cpu::makeExpander(keys, device::cpu::usableInstructionSets().back(), options.threads);
}

} // namespace

Block silentKey(const char *purpose, const std::array<uint8_t, 32> &sessionId) {
  std::string text = fmt::format("wavegate silent b9 b12 {:<9}", purpose);
  text.append(sessionId.begin(), sessionId.end());
  unsigned char digest[crypto_hash_sha256_BYTES];
  crypto_hash_sha256(digest, reinterpret_cast<const unsigned char *>(text.data()), text.size());
  Block key{};
  std::memcpy(&key, digest, sizeof key);
  return key;
}

SilentOt::SilentOt(Channel &channel, const crypto::Delta *delta,
                   const std::array<uint8_t, 32> &sessionId, const Options &options)
    : channel_(channel), delta_(delta), bootstrapId_(silentKey("bootstrap", sessionId)),
      totalCots_(options.totalCots), device_(deviceFor(options)) {
  const StackWiper wiper;
  SilentKeys keys{.treeSalt = silentKey("trees", sessionId),
                  .productSalt = silentKey("products", sessionId),
                  .matrix = silentKey("matrix", sessionId),
                  .isSender = delta != nullptr};
  if (keys.isSender) {
    keys.offset = delta->exposeToGarble();
    keys.root = crypto::randomBlock();
  }
  extension_ = std::make_unique<Extension>(channel, keys, expanderFor(keys, options),
                                           std::bind_front(iterationOf, totalCots_));
}

SilentOt::~SilentOt() = default;

void SilentOt::makeProducts(std::span<Products> products) {
  const StackWiper wiper;
  if (!products.empty())
    spend(products.size() * kCotsPerWord).make(products, {});
}

void SilentOt::makeCots(std::span<Block> cots) {
  const StackWiper wiper;
  if (!cots.empty())
    spend(cots.size()).make({}, cots);
}

Extension &SilentOt::spend(uint64_t cots) {
  if (cots % kCotsPerWord != 0 || cots > totalCots_ - spent_)
    throw std::logic_error("silent OT was asked for part of a word, or for more than its total");
  if (spent_ == 0)
    extension_->start(plainCots(channel_, delta_, bootstrapId_, bootstrapCots(totalCots_)));
  spent_ += cots;
  return *extension_;
}

SilentBytes silentBytes(uint64_t totalCots) {
  if (totalCots == 0)
    return {};
  const uint64_t levels = totalCots <= kMostPlainCots ? 0 : treeLevelsOf(totalCots);
  return {kSetupBytesOfSender + kCheckBytesOfSender + levels * sizeof(Block),
          kSetupBytesOfReceiver + bytesOfReceiver(bootstrapCots(totalCots))};
}

} // namespace wavegate::ot
