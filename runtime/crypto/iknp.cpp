// A chunk of transfers is a bit matrix with one row for each base transfer, and one column for
// each extended transfer. Its width is counted in blocks.
#include "runtime/crypto/iknp.h"

#include "runtime/crypto/prg.h"
#include "runtime/crypto/transpose.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

namespace wavegate::crypto {
namespace {

constexpr size_t kBlockBits = 128;

/// A chunk of 264 KiB stays in cache. Its rows are an odd number of cache lines long, so that
/// the blocks of a column fall into different cache sets.
constexpr size_t kMaxWidth = 132;

/// The width of the next chunk, when so many transfers remain.
size_t chunkWidth(size_t remaining) {
  return std::min(kMaxWidth, (remaining + kBlockBits - 1) / kBlockBits);
}

/// Appends the columns of a chunk to `labels`, until there are `count`.
void appendColumns(std::span<const Block> chunk, size_t count, SecretVector<Block> &labels) {
  const size_t width = chunk.size() / kBaseTransfers;
  const size_t first = labels.size();
  labels.resize(first + width * kBlockBits);
  for (size_t i = 0; i < width; ++i)
    transposeBits(&chunk[i], width, &labels[first + i * kBlockBits]);
  labels.resize(std::min(count, labels.size()));
}

SecretVector<Block> roomForLabels(size_t count) {
  SecretVector<Block> labels;
  labels.reserve(count + kBlockBits);
  // Faults on small pages would take as long as the transfers themselves.
  constexpr size_t kLargePage = 2 << 20;
  void *start = labels.data();
  size_t size = count * sizeof(Block);
  if (std::align(kLargePage, kLargePage, start, size) != nullptr)
    madvise(start, size / kLargePage * kLargePage, MADV_HUGEPAGE);
  return labels;
}

/// Fills `row` with the first bits, and with zeros where they run out.
void packBits(std::span<const uint8_t> bits, std::span<Block> row) {
  std::ranges::fill(row, Block{});
  auto *bytes = reinterpret_cast<unsigned char *>(row.data());
  const size_t count = std::min(bits.size(), row.size() * kBlockBits);
  for (size_t i = 0; i < count / 8; ++i) {
    uint64_t eight = 0;
    std::memcpy(&eight, &bits[8 * i], sizeof eight);
    // The product gathers the low bit of every byte in the top byte.
    bytes[i] = eight * 0x0102040810204080 >> 56;
  }
  for (size_t i = count / 8 * 8; i < count; ++i)
    bytes[i / 8] |= bits[i] << i % 8;
}

} // namespace

SecretVector<Block> extendAsSender(Channel &channel, const Block &offset, const BaseKeys &keys,
                                   size_t count) {
  std::vector<Prg> streams(keys.begin(), keys.end());
  SecretVector<Block> chunk;
  SecretVector<Block> labels = roomForLabels(count);
  while (labels.size() < count) {
    const size_t width = chunkWidth(count - labels.size());
    chunk.resize(kBaseTransfers * width);
    channel.receive(std::as_writable_bytes(std::span(chunk)));
    for (size_t k = 0; k < kBaseTransfers; ++k) {
      const std::span row = std::span(chunk).subspan(k * width, width);
      const uint64_t choice = baseChoice(offset, k);
      for (Block &block : row)
        block = block.times(choice);
      streams[k].xorInto(row);
    }
    appendColumns(chunk, count, labels);
  }
  return labels;
}

SecretVector<Block> extendAsReceiver(Channel &channel, const std::array<BaseKeys, 2> &keys,
                                     const SecretBits &choices) {
  std::vector<Prg> zeroStreams(keys[0].begin(), keys[0].end());
  std::vector<Prg> oneStreams(keys[1].begin(), keys[1].end());
  SecretVector<Block> packed;
  SecretVector<Block> chunk;
  SecretVector<Block> message;
  SecretVector<Block> labels = roomForLabels(choices.size());
  while (labels.size() < choices.size()) {
    const size_t width = chunkWidth(choices.size() - labels.size());
    packed.resize(width);
    chunk.resize(kBaseTransfers * width);
    message.resize(chunk.size());
    packBits(std::span(choices).subspan(labels.size()), packed);
    for (size_t k = 0; k < kBaseTransfers; ++k) {
      const std::span row = std::span(chunk).subspan(k * width, width);
      const std::span masked = std::span(message).subspan(k * width, width);
      std::memset(row.data(), 0, row.size_bytes());
      zeroStreams[k].xorInto(row);
      for (size_t i = 0; i < width; ++i)
        masked[i] = row[i] ^ packed[i];
      oneStreams[k].xorInto(masked);
    }
    channel.send(std::as_bytes(std::span(message)));
    appendColumns(chunk, choices.size(), labels);
  }
  return labels;
}

} // namespace wavegate::crypto
