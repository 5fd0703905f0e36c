#include "runtime/pairings/bls.h"
#include "test/unit/curves/known_answers.h"

namespace wavegate::pairings::bls {
namespace {

using Octets = std::vector<uint8_t>;

Octets octetsOf(const std::string &hex) {
  Octets octets(hex.size() / 2);
  std::ranges::copy(curves::test::bytesOfHex(hex), as_writable_bytes(std::span(octets)).begin());
  return octets;
}

Octets textOf(const std::string &text) { return {text.begin(), text.end()}; }
std::string shown(std::span<const uint8_t> bytes) { return hexOf(as_bytes(bytes)); }
std::string padded(const std::string &number) { return fmt::format("{:0>96}", number); }

/// The compressed form of a point of the known answers.
std::string compressed(const nlohmann::json &point) {
  const auto digitsOf = [](const nlohmann::json &element) {
    return element.is_array() ? padded(element[1]) + padded(element[0]) : padded(element);
  };
  const std::string half = "0d0088f51cbff34d258dd3db21a5d66bb23ba5c279c2895fb39869507b587b12"
                           "0f55ffff58a9ffffdcff7fffffffd555";
  Octets bytes = octetsOf(digitsOf(point[0]));
  bytes[0] |= digitsOf(point[1]).substr(0, 96) > half ? 0xa0 : 0x80;
  return shown(bytes);
}

TEST(Bls, HashesAsTheStandardDoes) {
  WAVEGATE_KNOWN_ANSWERS(known, "hash_to_curve.json");
  for (const auto &[key, group] : {std::pair("g1", Group::First), {"g2", Group::Second}})
    for (const auto &each : known[key])
      EXPECT_EQ(shown(hashTo(group, textOf(each["msg"]), each["dst"].get<std::string>())),
                compressed(each["point"]));
  int expansions = 0;
  for (const auto &each : known["xmd"]) {
    const std::string output = each["output"];
    if (each["hash"] != "sha256")
      continue;
    EXPECT_EQ(shown(expand(textOf(each["msg"]), each["dst"].get<std::string>(), output.size() / 2)),
              output);
    ++expansions;
  }
  EXPECT_GT(expansions, 0);
}

TEST(Bls, PairsCompressedPoints) {
  WAVEGATE_KNOWN_ANSWERS(known, "bls12_381.json");
  for (const auto &each : known["pairings"]) {
    std::string expected;
    for (const auto &number : each["e"])
      expected += padded(number);
    EXPECT_EQ(shown(pair(octetsOf(each["P"]), octetsOf(each["Q"]))), expected);
  }
}

TEST(Bls, TakesOnlyTheOneEncodingOfAPoint) {
  const Encoding p = hashTo(Group::First, {}, "test");
  const Encoding q = hashTo(Group::Second, {}, "test");
  ASSERT_FALSE(pair(p, q).empty());
  Encoding infinity(p.size());
  infinity[0] = 0xc0;
  EXPECT_EQ(shown(pair(infinity, q)), padded("1") + std::string(size_t{11} * 96, '0'));
  // No flag, infinity with an x or a sign, x = p, x = 0 of order 3, and points outside the group.
  std::vector<Encoding> invalid = {p, p, infinity, {}, Encoding(p.size()), p, p, p};
  invalid[0][0] ^= 0x80;
  invalid[1][0] |= 0x40;
  invalid[2][0] |= 0x20;
  const Octets prime = octetsOf("9a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf6730d2a0f6b0f624"
                                "1eabfffeb153ffffb9feffffffffaaab");
  invalid[3].assign(prime.begin(), prime.end());
  invalid[4][0] = 0x80;
  for (size_t i = 5; i < invalid.size(); ++i) {
    invalid[i].back() ^= i;
    Encoding other = q;
    other.back() ^= i;
    EXPECT_TRUE(pair(p, other).empty());
  }
  for (const Encoding &each : invalid)
    EXPECT_TRUE(pair(each, q).empty()) << shown(each);
}

} // namespace
} // namespace wavegate::pairings::bls
