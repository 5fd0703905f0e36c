// Transfers go in bit matrices, each with one row for each base transfer, and one column for
// each extended transfer. Its width is counted in blocks.
#include "runtime/ot/iknp.h"

#include "runtime/ot/transpose.h"

#include <algorithm>
#include <cstring>

namespace wavegate::ot {
namespace {

constexpr size_t kBlockBits = 128;

/// A matrix of 248 KiB stays in cache, and is one message. Its rows are an odd number of cache
/// lines long, so that the blocks of a column fall into different cache sets.
constexpr size_t kMaxWidth = 124;

/// The width of the next matrix, when so many transfers remain.
size_t matrixWidth(size_t remaining) {
  return std::min(kMaxWidth, (remaining + kBlockBits - 1) / kBlockBits);
}

/// Writes the columns of a matrix to the start of `labels`, and returns the rest. Spoils the
/// matrix.
std::span<Block> takeColumns(std::span<Block> matrix, std::span<Block> labels) {
  constexpr size_t kAtOnce = 2 * kBlockBits;
  const size_t width = matrix.size() / kBaseTransfers;
  size_t block = 0;
  for (; block < width && labels.size() >= kAtOnce; block += 2) {
    transposeTwoSquares(&matrix[block], width, labels.data());
    labels = labels.subspan(kAtOnce);
  }
  if (block == width)
    return labels;
  SecretVector<Block> last(2 * kAtOnce);
  for (size_t k = 0; k < kBaseTransfers; ++k)
    std::copy_n(&matrix[k * width + block], width - block, &last[2 * k]);
  transposeTwoSquares(last.data(), 2, &last[kAtOnce]);
  std::copy_n(&last[kAtOnce], labels.size(), labels.begin());
  return {};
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

void IknpSender::extend(std::span<Block> labels) {
  while (!labels.empty()) {
    const size_t width = matrixWidth(labels.size());
    matrix_.resize(kBaseTransfers * width);
    channel_.receive(std::as_writable_bytes(std::span(matrix_)));
    for (size_t k = 0; k < kBaseTransfers; ++k) {
      const std::span row = std::span(matrix_).subspan(k * width, width);
      const uint64_t choice = baseChoice(offset_, k);
      for (Block &block : row)
        block = block.times(choice);
      streams_[k].xorInto(row);
    }
    labels = takeColumns(matrix_, labels);
  }
}

void IknpReceiver::extend(std::span<const uint8_t> choices, std::span<Block> labels) {
  while (!labels.empty()) {
    const size_t width = matrixWidth(labels.size());
    packed_.resize(width);
    matrix_.resize(kBaseTransfers * width);
    message_.resize(matrix_.size());
    packBits(choices.last(labels.size()), packed_);
    for (size_t k = 0; k < kBaseTransfers; ++k) {
      const std::span row = std::span(matrix_).subspan(k * width, width);
      const std::span masked = std::span(message_).subspan(k * width, width);
      std::memset(row.data(), 0, row.size_bytes());
      zeroStreams_[k].xorInto(row);
      for (size_t i = 0; i < width; ++i)
        masked[i] = row[i] ^ packed_[i];
      oneStreams_[k].xorInto(masked);
    }
    channel_.send(std::as_bytes(std::span(message_)));
    labels = takeColumns(matrix_, labels);
  }
}

} // namespace wavegate::ot
