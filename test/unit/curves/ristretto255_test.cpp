#include "runtime/curves/cpu/multiplier.h"
#include "test/unit/curves/known_answers.h"
#include "test/unit/curves/on_device.h"

#include <sodium.h>

#include <cstring>
#include <random>

namespace wavegate::curves::test {
namespace {

using Point = std::array<uint8_t, kPointBytes>;
constexpr Forms kPoints{{}, {}, kPointBytes};

std::string randomText(size_t length, std::mt19937 &random) {
  std::string text(length, '\0');
  std::ranges::generate(text, [&] { return static_cast<char>(random()); });
  return text;
}

const uint8_t *bytesOf(const std::string &text) {
  return reinterpret_cast<const uint8_t *>(text.data());
}

std::string sha512(const std::string &text) {
  std::string hash(crypto_hash_sha512_BYTES, '\0');
  crypto_hash_sha512(reinterpret_cast<uint8_t *>(hash.data()), bytesOf(text), text.size());
  return hash;
}

/// On libsodium alone.
Point hashToGroup(const std::string &text, const std::string &domain) {
  using namespace std::string_literals;
  const std::string suffix = domain + static_cast<char>(domain.size());
  const std::string first = sha512(std::string(128, '\0') + text + "\0\x40\0"s + suffix);
  Point point{};
  crypto_core_ristretto255_from_hash(point.data(), bytesOf(sha512(first + '\1' + suffix)));
  return point;
}

class Pieces : public OnDevice {};

TEST_P(Pieces, RootsAndMapsMeetTheKnownAnswers) {
  WAVEGATE_KNOWN_ANSWERS(known, "ristretto255.json");
  const auto tried = [](const std::string &hex) {
    std::vector<GroupTrial::Case> cases(1);
    std::memcpy(cases[0].bytes, bytesOfHex(hex).data(), sizeof cases[0].bytes);
    run(GroupTrial(), cases);
    return cases[0];
  };
  for (const auto &each : known.at("from_hash"))
    EXPECT_EQ(hexOfValue(tried(each["input"]).point), each["point"].get<std::string>());
  for (const auto &each : known.at("root")) {
    const GroupTrial::Case result =
        tried(each["u"].get<std::string>() + each["v"].get<std::string>());
    EXPECT_EQ(hexOfValue(result.root), each["root"].get<std::string>());
    EXPECT_EQ(result.isSquare != 0, each["ok"].get<bool>());
  }
}

TEST_P(Pieces, ExpansionMeetsTheKnownAnswers) {
  WAVEGATE_KNOWN_ANSWERS(known, "hash_to_curve.json");
  size_t count = 0;
  for (const auto &each : known.at("xmd")) {
    if (each["hash"] != "sha512")
      continue;
    std::vector<HashTrial::Case> cases(1);
    HashTrial::Case &only = cases[0];
    only.messageBytes = each["msg"].get<std::string>().copy(reinterpret_cast<char *>(only.message),
                                                            sizeof only.message);
    only.domainBytes = each["dst"].get<std::string>().copy(reinterpret_cast<char *>(only.domain),
                                                           sizeof only.domain);
    only.length = each["output"].get<std::string>().size() / 2;
    run(HashTrial(), cases);
    EXPECT_EQ(hexOf(as_bytes(std::span(cases[0].expanded, cases[0].length))),
              each["output"].get<std::string>());
    ++count;
  }
  EXPECT_GT(count, 0);
}

TEST_P(Pieces, TheHashIsSha512AtEveryLength) {
  std::mt19937 random(1);
  const std::string text = randomText(300, random);
  std::vector<HashTrial::Case> cases(text.size());
  for (size_t length = 0; length < cases.size(); ++length)
    cases[length].messageBytes = text.copy(reinterpret_cast<char *>(cases[length].message), length);
  run(HashTrial(), cases);
  for (const HashTrial::Case &each : cases)
    EXPECT_EQ(std::string(each.hash, each.hash + sizeof each.hash),
              sha512(text.substr(0, each.messageBytes)));
}

INSTANTIATE_TEST_SUITE_P(Curves, Pieces, testing::Values("cpu", "cuda"), nameOfDevice);

/// Does on the host what each of a GPU's threads does.
class ThreadByThread final : public Multiplier {
public:
  [[nodiscard]] size_t portion() const override { return 1; }
  bool multiply(const Forms &forms, const Scalar &scalar, Operands operands,
                std::span<std::byte> products) override {
    SignedDigits<3> digits{};
    scalar.exposeDigits(digits);
    bool areValid = true;
    for (size_t i = 0; i < operands.size(); ++i)
      areValid &=
          computeProduct(forms, digits, operands[i],
                         reinterpret_cast<uint8_t *>(&products[i * forms.productBytes])) != 0;
    return areValid;
  }
};

class Multiplying : public OnDevice {
protected:
  [[nodiscard]] Multiplier &multiplier() {
    if (multiplier_)
      return *multiplier_;
    if (GetParam() == "as_a_gpu")
      return *(multiplier_ = std::make_unique<ThreadByThread>());
    return *(multiplier_ = GetParam() == "portable"
                               ? cpu::makeMultiplier(2, device::cpu::InstructionSet::Portable)
                               : makeMultiplier(GetParam(), 3));
  }

  /// In hexadecimal, or "invalid".
  std::string product(const Forms &forms, const Scalar &scalar, Operands operands) {
    std::vector<std::byte> products(operands.size() * forms.productBytes);
    return multiplier().multiply(forms, scalar, operands, products) ? hexOf(products) : "invalid";
  }
  std::string product(const Scalar &scalar, const std::string &points) {
    const std::vector<std::byte> bytes = bytesOfHex(points);
    return product(kPoints, scalar, std::span(bytes));
  }

private:
  std::unique_ptr<Multiplier> multiplier_;
};

TEST_P(Multiplying, MeetsTheKnownAnswers) {
  WAVEGATE_KNOWN_ANSWERS(known, "ristretto255.json");
  const std::string generator = known.at("multiples").at(1)["point"];
  for (const auto &each : known["multiples"]) {
    if (each["k"] != 0) {
      EXPECT_EQ(product(Scalar(Point{each["k"].get<uint8_t>()}), generator),
                each["point"].get<std::string>());
    }
  }
  for (const auto &each : known.at("products"))
    EXPECT_EQ(product(Scalar(scalarBytes(each["scalar"])), each["point"]),
              each["product"].get<std::string>());
  for (const auto &each : known.at("oprf")) {
    const auto textOf = [&](const char *key) {
      const std::vector<std::byte> bytes = bytesOfHex(each[key]);
      return std::string(reinterpret_cast<const char *>(bytes.data()), bytes.size());
    };
    const std::string input = textOf("input");
    const std::string_view texts[] = {input};
    const Scalar blind(scalarBytes(each["blind"]));
    EXPECT_EQ(product({domainOf(textOf("dst")), {}, kPointBytes}, blind, {texts}),
              each["blinded"].get<std::string>());
    EXPECT_EQ(product(Scalar(scalarBytes(each["key"])), each["blinded"]),
              each["evaluated"].get<std::string>());
    const std::vector<std::byte> point = bytesOfHex(product(blind.inverse(), each["evaluated"]));
    std::string transcript =
        fmt::format("{:c}{:c}{}{:c} ", input.size() >> 8, input.size() & 255, input, 0);
    transcript.append(reinterpret_cast<const char *>(point.data()), point.size());
    EXPECT_EQ(sha512(transcript + "Finalize"), textOf("output"));
  }
}

TEST_P(Multiplying, RefusesEachInvalidPointAndTheIdentityAtAnyPlace) {
  WAVEGATE_KNOWN_ANSWERS(known, "ristretto255.json");
  const std::string generator = known.at("multiples").at(1)["point"];
  std::vector<std::string> invalid = known.at("invalid");
  invalid.push_back(known["multiples"][0]["point"]);
  const Scalar scalar = Scalar::draw();
  for (size_t number = 0; number < invalid.size(); ++number) {
    std::string points;
    for (size_t place = 0; place < 5; ++place)
      points += place == number % 5 ? invalid[number] : generator;
    EXPECT_EQ(product(scalar, points), "invalid") << invalid[number];
    EXPECT_NE(product(scalar, generator), "invalid");
  }
}

/// Nobody may know the logarithm of a hash, so it must be the standard's map, and no multiple.
TEST_P(Multiplying, HashesMultipliesAndTagsAsLibsodiumDoes) {
  std::mt19937 random(2);
  std::vector<std::string> items;
  // On a GPU, enough for several launches of each kind: full of operands, and full of bytes.
  const size_t count = isOnGpu() ? 150'001 : 71;
  items.reserve(count);
  for (size_t i = 0; i < count; ++i)
    items.push_back(randomText(i == 3          ? kMaxTextBytes
                               : i < count / 4 ? 3 * i % 260
                                               : i % 9,
                               random));
  const std::vector<std::string_view> texts(items.begin(), items.end());
  Point bytes{};
  crypto_core_ristretto255_scalar_reduce(bytes.data(), bytesOf(randomText(64, random)));
  const Scalar scalar(bytes);
  const std::string points = product({domainOf("in"), {}, kPointBytes}, scalar, std::span(texts));
  const std::string tags = product({domainOf("in"), domainOf("out"), 11}, scalar, std::span(texts));
  for (size_t i = 0; i < count; i += i < 200 ? 1 : 23) {
    Point expected{};
    ASSERT_EQ(crypto_scalarmult_ristretto255(expected.data(), bytes.data(),
                                             hashToGroup(items[i], "in").data()),
              0);
    ASSERT_EQ(points.substr(64 * i, 64), hexOfValue(expected)) << i;
    const std::string tag = sha512("out" + std::string(expected.begin(), expected.end()));
    ASSERT_EQ(tags.substr(22 * i, 22), hexOf(as_bytes(std::span(tag).first(11)))) << i;
  }
  // In place, and back again.
  std::vector<std::byte> all = bytesOfHex(points);
  ASSERT_TRUE(
      multiplier().multiply(kPoints, scalar.inverse(), std::span<const std::byte>(all), all));
  EXPECT_EQ(hexOf(std::span(all).last(kPointBytes)), hexOfValue(hashToGroup(items.back(), "in")));
  ASSERT_TRUE(multiplier().multiply(kPoints, scalar, std::span<const std::byte>(all), all));
  EXPECT_TRUE(hexOf(all) == points);
}

TEST_P(Multiplying, TakesScalarsWhoseDigitsAllCarry) {
  const Point point = hashToGroup("", "any");
  for (const uint8_t filling : {0x00, 0x77, 0x88, 0xff, 0x24, 0xdb}) {
    for (const uint8_t top : {0x01, 0x0f}) {
      Point bytes{};
      bytes.fill(filling);
      bytes.back() = top;
      Point expected{};
      ASSERT_EQ(crypto_scalarmult_ristretto255(expected.data(), bytes.data(), point.data()), 0);
      EXPECT_EQ(product(Scalar(bytes), hexOfValue(point)), hexOfValue(expected));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Curves, Multiplying,
                         testing::Values("cpu", "portable", "as_a_gpu", "cuda"), nameOfDevice);

TEST(Scalars, AreDrawnAfreshAndOverTheWholeRange) {
  std::array<uint8_t, 32> ones{};
  std::array<uint8_t, 32> zeros{};
  for (int count = 0; count < 80; ++count) {
    const Scalar scalar = Scalar::draw();
    for (size_t at = 0; at < ones.size(); ++at) {
      ones[at] |= scalar.exposeBytes()[at];
      zeros[at] |= ~scalar.exposeBytes()[at];
    }
  }
  EXPECT_EQ(hexOfValue(ones), std::string(62, 'f') + "0f");
  EXPECT_EQ(hexOfValue(zeros), std::string(64, 'f'));
}

} // namespace
} // namespace wavegate::curves::test
