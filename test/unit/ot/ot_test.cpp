#include "runtime/crypto/random.h"
#include "runtime/ot/base_ot.h"
#include "runtime/ot/cot.h"
#include "runtime/ot/fold.h"
#include "runtime/ot/iknp.h"
#include "runtime/ot/transpose.h"
#include "runtime/support/error.h"
#include "test/unit/crypto/blocks.h"
#include "test/unit/garble/gate_model.h"
#include "test/unit/ot/memory_link.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <numeric>
#include <random>

namespace wavegate::ot {
namespace {

using crypto::Delta;
using crypto::randomBlock;
using crypto::randomLabels;
using test::bitOf;
using test::distinct;
using test::launch;
using test::MemoryLink;
using test::Message;

/// Both sides of a correlated OT, under way.
auto transfer(MemoryLink &link, const Delta &delta, const SecretBits &choices) {
  const Block session = randomBlock();
  return std::pair(launch(link.garbler,
                          [&, session] {
                            return CotSender(link.garbler, delta, session).offer(choices.size());
                          }),
                   launch(link.evaluator, [&, session] {
                     return CotReceiver(link.evaluator, session).choose(choices);
                   }));
}

SecretBits seededBits(size_t count) {
  std::mt19937 random(count);
  SecretBits bits(count);
  for (uint8_t &bit : bits)
    bit = random() % 2;
  return bits;
}

/// Block `index` of AES-CTR, whose counter is big-endian.
Block streamBlock(Block key, uint64_t index) {
  return test::modelAes(key, {0, __builtin_bswap64(index)});
}

TEST(Transpose, MovesEveryBit) {
  constexpr size_t kStride = 3;
  std::mt19937_64 random(1);
  std::vector<Block> from(128 * kStride);
  for (Block &block : from)
    block = {random(), random()};
  std::vector<Block> to(256);
  transposeTwoSquares(std::vector(from).data(), kStride, to.data());
  for (size_t row = 0; row < 128; ++row)
    for (size_t column = 0; column < 256; ++column)
      ASSERT_EQ(bitOf(to[column], row), bitOf(from[row * kStride + column / 128], column % 128));
}

TEST(BaseOt, GivesTheChosenKeysAndNoTwoAlike) {
  MemoryLink link;
  const Block session = randomBlock();
  const Block choices = {0x0123456789abcdef, 0xf0e1d2c3b4a59687};
  auto sender = launch(link.evaluator, [&] { return sendBaseKeys(link.evaluator, session); });
  const BaseKeys chosen = receiveBaseKeys(link.garbler, session, choices);
  auto keys = sender.get();
  for (size_t k = 0; k < kBaseTransfers; ++k)
    EXPECT_EQ(chosen[k], keys[bitOf(choices, k)][k]);
  keys[0].insert(keys[0].end(), keys[1].begin(), keys[1].end());
  EXPECT_EQ(distinct(keys[0]), 2 * kBaseTransfers);
}

TEST(BaseOt, KeysAreBoundToTheSession) {
  MemoryLink link;
  auto sender = launch(link.evaluator, [&] { return sendBaseKeys(link.evaluator, {1, 0}); });
  const BaseKeys chosen = receiveBaseKeys(link.garbler, {2, 0}, {});
  const auto keys = sender.get();
  for (size_t k = 0; k < kBaseTransfers; ++k)
    EXPECT_NE(chosen[k], keys[0][k]);
}

TEST(BaseOt, RejectsBadPointsFromEitherSide) {
  const std::function<void(std::span<std::byte>)> spoilers[] = {
      [](auto point) { std::fill(point.begin(), point.end(), std::byte{0}); }, // The identity.
      [](auto point) { point.front() |= std::byte{1}; },                       // Negative.
      [](auto point) { point.back() |= std::byte{0x80}; }};                    // Not reduced.
  const Delta delta;
  const SecretBits choices = seededBits(5);
  for (const auto &spoil : spoilers) {
    for (const auto &[fromGarbler, offset] : {std::pair(false, 0), {true, 0}, {true, 96}}) {
      MemoryLink link;
      (fromGarbler ? link.garbler : link.evaluator).alter = [&, at = offset](size_t number,
                                                                             Message &message) {
        if (number == 0)
          spoil(std::span(message).subspan(at, 32));
      };
      auto [garbler, evaluator] = transfer(link, delta, choices);
      try {
        (fromGarbler ? evaluator : garbler).get();
        ADD_FAILURE() << "a bad point was accepted";
      } catch (const Error &error) {
        EXPECT_EQ(error.fault(), Fault::Peer);
        EXPECT_NE(std::string(error.what()).find("invalid curve point"), std::string::npos);
      }
    }
  }
}

TEST(Iknp, SendsChoicesUnderBothStreamsAndNeverRewindsThem) {
  MemoryLink link;
  const std::array keys = {randomLabels(kBaseTransfers), randomLabels(kBaseTransfers)};
  const SecretBits choices = seededBits(128 * 300);
  SecretVector<Block> labels(choices.size());
  // A second call must go on where the streams stopped: past the block that hides the choices.
  IknpReceiver receiver(link.evaluator, keys);
  for (int call = 0; call < 2; ++call)
    link.garbler.send(Message(sizeof(Block)));
  receiver.extend(std::span(choices).first(128), std::span(labels).first(128));
  receiver.extend(std::span(choices).subspan(128), std::span(labels).subspan(128));
  std::vector<Message> matrices = link.evaluator.sent;
  matrices.pop_back();
  matrices.erase(matrices.begin() + 1);
  ASSERT_GT(matrices.size(), 2U);
  size_t first = 0;
  std::vector<Block> hiding;
  for (const Message &message : matrices) {
    const size_t width = message.size() / sizeof(Block) / kBaseTransfers;
    for (const size_t k : {0, 63, 64, 127}) {
      for (size_t block = first; block < first + width; ++block) {
        Block sent{};
        std::memcpy(&sent, &message[(k * width + block - first) * sizeof sent], sizeof sent);
        const Block zeroStream = streamBlock(keys[0][k], block);
        const Block unmasked = sent ^ zeroStream ^ streamBlock(keys[1][k], block);
        if (block == 1 || block == 301) {
          hiding.push_back(unmasked);
          continue;
        }
        for (size_t bit = 0; bit < 128; ++bit) {
          const size_t n = (block - (block > 1)) * 128 + bit;
          ASSERT_EQ(bitOf(unmasked, bit), choices[n]);
          ASSERT_EQ(bitOf(labels[n], k), bitOf(zeroStream, bit));
        }
      }
    }
    first += width;
  }
  EXPECT_EQ((first - 2) * 128, choices.size());
  hiding.emplace_back();
  EXPECT_EQ(distinct(hiding), 3);
}

TEST(Iknp, FoldsInTheFieldOfTheCheck) {
  const auto product = [](Block a, Block b) { return fold({&a, 1}, {&b, 1}); };
  constexpr uint64_t kTop = uint64_t{1} << 63;
  EXPECT_EQ(product({3, 0}, {3, 0}), (Block{5, 0}));
  EXPECT_EQ(product({0, kTop}, {2, 0}), (Block{0x87, 0}));
  // x^254 = x^127 + x^126 + x^12 + x^6 + x^5 + x^2 + x + 1.
  EXPECT_EQ(product({0, kTop}, {0, kTop}), (Block{0x1067, kTop | kTop >> 1}));
  std::mt19937_64 random(1);
  std::vector<Block> weights;
  std::vector<Block> row;
  for (int length = 0; length < 200; ++length) {
    ASSERT_EQ(fold(weights, row), foldPortably(weights, row));
    weights.push_back({random(), random()});
    row.push_back({random(), random()});
  }
}

TEST(Iknp, CatchesOtherChoicesInAnyMatrix) {
  for (const size_t spoilt : {1, 2, 3}) {
    MemoryLink link;
    link.evaluator.alter = [&](size_t number, Message &matrix) {
      for (size_t row = 60; number == spoilt && row < 110; ++row)
        matrix[row * matrix.size() / kBaseTransfers] ^= std::byte{8};
    };
    const Delta delta;
    const SecretBits choices = seededBits(40'000);
    EXPECT_THROW(transfer(link, delta, choices).first.get(), Error);
  }
}

TEST(CorrelatedOt, GivesTheLabelOfEachChoice) {
  for (const size_t count : {1, 7, 127, 128, 129, 15743, 15744, 15745, 15872, 15873, 100003}) {
    SCOPED_TRACE(count);
    MemoryLink link;
    const Delta delta;
    const SecretBits choices = seededBits(count);
    auto [garbler, evaluator] = transfer(link, delta, choices);
    const SecretVector<Block> zeros = garbler.get();
    const SecretVector<Block> labels = evaluator.get();
    ASSERT_EQ(zeros.size(), count);
    ASSERT_EQ(labels.size(), count);
    for (size_t i = 0; i < count; ++i)
      ASSERT_EQ(labels[i], delta.encode(zeros[i], choices[i])) << i;
    EXPECT_EQ(distinct(zeros), count);
    EXPECT_EQ(link.garbler.bytesSent(), kSetupBytesOfSender + kCheckBytesOfSender);
    EXPECT_EQ(link.evaluator.bytesSent(), kSetupBytesOfReceiver + bytesOfReceiver(count));
    for (const Message &message : link.evaluator.sent)
      EXPECT_LE(message.size(), 1U << 20);
  }
}

TEST(CorrelatedOt, TakesABitForEachChoiceOfALargeTotal) {
  for (const std::vector<size_t> &counts : {std::vector<size_t>{kLeastSilentTransfers + 3},
                                            {5, 0, 58, 1, 130, 62, kLeastSilentTransfers, 7}}) {
    const uint64_t total = std::reduce(counts.begin(), counts.end());
    MemoryLink link;
    const Delta delta;
    auto offering = launch(link.garbler, [&] {
      CotSender sender(link.garbler, delta, {}, total);
      SecretVector<Block> zeros;
      for (const size_t count : counts)
        std::ranges::copy(sender.offer(count), std::back_inserter(zeros));
      return zeros;
    });
    CotReceiver receiver(link.evaluator, {}, total);
    SecretBits choices;
    SecretVector<Block> labels;
    for (const size_t count : counts) {
      // Few are set, so flips that were not masked would show.
      SecretBits own(count);
      for (size_t i = 0; i < count; i += 11)
        own[i] = 1;
      std::ranges::copy(own, std::back_inserter(choices));
      std::ranges::copy(receiver.choose(own), std::back_inserter(labels));
    }
    const SecretVector<Block> zeros = offering.get();
    std::vector<Block> ends;
    for (size_t i = 0; i < total; ++i) {
      ASSERT_EQ(labels.at(i), delta.encode(zeros.at(i), choices[i])) << i;
      if (i < 1000 || i + 1000 >= total)
        ends.push_back(labels[i]);
    }
    EXPECT_EQ(distinct(ends), ends.size());
    EXPECT_EQ(link.garbler.bytesSent(), bytesOfTransfers(total).ofSender);
    EXPECT_NEAR(link.evaluator.bytesSent(), bytesOfTransfers(total).ofReceiver, counts.size() - 1);
    const Message &flips = link.evaluator.sent.end()[counts.size() == 1 ? -1 : -2];
    size_t ones = 0;
    for (const std::byte eight : flips)
      ones += std::popcount(static_cast<uint8_t>(eight));
    EXPECT_NEAR(ones / 8.0 / flips.size(), 0.5, 0.02);
  }
}

TEST(CorrelatedOt, SendsNothingForNoBits) {
  MemoryLink link;
  EXPECT_TRUE(CotSender(link.garbler, Delta(), {}).offer(0).empty());
  EXPECT_TRUE(CotReceiver(link.evaluator, {}).choose({}).empty());
  EXPECT_TRUE(link.garbler.sent.empty() && link.evaluator.sent.empty());
}

} // namespace
} // namespace wavegate::ot
