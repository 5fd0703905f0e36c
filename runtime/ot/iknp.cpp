// Transfers go in bit matrices, each with one row for each base transfer, and one column for
// each extended transfer. Its width is counted in blocks.
#include "runtime/ot/iknp.h"

#include "runtime/crypto/random.h"
#include "runtime/ot/fold.h"
#include "runtime/ot/transpose.h"
#include "runtime/support/error.h"

#include <algorithm>
#include <cstring>

namespace wavegate::ot {
namespace {

constexpr size_t kBlockBits = 128;

/// A matrix of 248 KiB stays in cache, and is one message. Its rows are an odd number of cache
/// lines long, so that the blocks of a column fall into different cache sets.
constexpr size_t kMaxWidth = 124;

/// The width of all matrices of a call. Their last block hides the choices in the check.
size_t widthFor(size_t transfers) { return (transfers + kBlockBits - 1) / kBlockBits + 1; }

/// Gives `visit` the number of blocks of a row before each matrix, and its width.
template <typename Visit>
void eachMatrix(size_t total, const Visit &visit) {
  for (size_t first = 0; first < total; first += kMaxWidth)
    visit(first, std::min(kMaxWidth, total - first));
}

/// One for each block of a row. The last is 1.
std::vector<Block> weightsFrom(const Block &seed, size_t width) {
  constexpr size_t kAtOnce = 1 << 20;
  std::vector<Block> weights(width);
  crypto::Prg stream(seed);
  for (size_t first = 0; first < width; first += kAtOnce)
    stream.xorInto(std::span(weights).subspan(first, std::min(kAtOnce, width - first)));
  weights.back() = {1, 0};
  return weights;
}

/// Row 0 is left out, since bit 0 of the offset is public.
void addFolds(const Block *matrix, std::span<const Block> weights, std::span<Block> folds) {
  for (size_t k = 1; k < kBaseTransfers; ++k)
    folds[k] ^= fold(weights, {matrix + k * weights.size(), weights.size()});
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
  if (block == width || labels.empty())
    return labels;
  SecretVector<Block> last(2 * kAtOnce);
  for (size_t k = 0; k < kBaseTransfers; ++k)
    std::copy_n(&matrix[k * width + block], std::min<size_t>(width - block, 2), &last[2 * k]);
  transposeTwoSquares(last.data(), 2, &last[kAtOnce]);
  std::copy_n(&last[kAtOnce], labels.size(), labels.begin());
  return {};
}

/// Overwrites the first bits of `row`.
void packBits(std::span<const uint8_t> bits, std::span<Block> row) {
  auto *bytes = reinterpret_cast<unsigned char *>(row.data());
  for (size_t i = 0; i < bits.size() / 8; ++i) {
    uint64_t eight = 0;
    std::memcpy(&eight, &bits[8 * i], sizeof eight);
    // The product gathers the low bit of every byte in the top byte.
    bytes[i] = eight * 0x0102040810204080 >> 56;
  }
  for (size_t i = bits.size() / 8 * 8; i < bits.size(); ++i)
    bytes[i / 8] = (bytes[i / 8] & ~(1 << i % 8)) | bits[i] << i % 8;
}

} // namespace

void IknpSender::extend(std::span<Block> labels) {
  const size_t total = widthFor(labels.size());
  // The seed stays secret until all rows have come, so each can be folded while it is in cache.
  Block seed = crypto::randomBlock();
  crypto::makePublic(seed);
  const std::vector<Block> weights = weightsFrom(seed, total);
  SecretVector<Block> folds(kBaseTransfers);
  eachMatrix(total, [&](size_t first, size_t width) {
    matrix_.resize(kBaseTransfers * width);
    channel_.receive(std::as_writable_bytes(std::span(matrix_)));
    if (first + width == total)
      channel_.send(std::as_bytes(std::span(&seed, 1)));
    for (size_t k = 0; k < kBaseTransfers; ++k) {
      const std::span row = std::span(matrix_).subspan(k * width, width);
      const uint64_t choice = baseChoice(offset_, k);
      for (Block &block : row)
        block = block.times(choice);
      streams_[k].xorInto(row);
    }
    addFolds(matrix_.data(), std::span(weights).subspan(first, width), folds);
    labels = takeColumns(matrix_, labels);
  });

  SecretVector<Block> claims(kBaseTransfers); // The fold of the choices stands for row 0.
  channel_.receive(std::as_writable_bytes(std::span(claims)));
  uint64_t difference = 0;
  for (size_t k = 1; k < kBaseTransfers; ++k) {
    const Block rest = folds[k] ^ claims[k] ^ claims[0].times(baseChoice(offset_, k));
    difference |= rest.low | rest.high;
  }
  // Which rows differ would show bits of the offset.
  uint64_t hasFailed = crypto::opaque(difference | (0 - difference)) >> 63;
  crypto::makePublic(hasFailed);
  if (hasFailed != 0)
    fail(Fault::Peer, "the peer failed the check of its oblivious transfers, so it cheats or its "
                      "machine is faulty");
}

void IknpReceiver::extend(std::span<const uint8_t> choices, std::span<Block> labels) {
  const size_t total = widthFor(labels.size());
  packed_.resize(total);
  crypto::fillRandom(std::as_writable_bytes(std::span(packed_).last(std::min<size_t>(total, 2))));
  packBits(choices, packed_);
  const auto drawRows = [&](std::vector<crypto::Prg> &streams, size_t width) {
    matrix_.assign(kBaseTransfers * width, {});
    for (size_t k = 0; k < kBaseTransfers; ++k)
      streams[k].xorInto(std::span(matrix_).subspan(k * width, width));
  };
  eachMatrix(total, [&](size_t first, size_t width) {
    drawRows(zeroStreams_, width);
    message_.resize(matrix_.size());
    for (size_t k = 0; k < kBaseTransfers; ++k) {
      const std::span masked = std::span(message_).subspan(k * width, width);
      for (size_t i = 0; i < width; ++i)
        masked[i] = matrix_[k * width + i] ^ packed_[first + i];
      oneStreams_[k].xorInto(masked);
    }
    channel_.send(std::as_bytes(std::span(message_)));
    labels = takeColumns(matrix_, labels);
  });

  Block seed{};
  channel_.receive(std::as_writable_bytes(std::span(&seed, 1)));
  const std::vector<Block> weights = weightsFrom(seed, total);
  SecretVector<Block> claims(kBaseTransfers);
  claims[0] = fold(weights, packed_);
  eachMatrix(total, [&](size_t first, size_t width) {
    drawRows(replayedStreams_, width);
    addFolds(matrix_.data(), std::span(weights).subspan(first, width), claims);
  });
  channel_.send(std::as_bytes(std::span(claims)));
}

} // namespace wavegate::ot
