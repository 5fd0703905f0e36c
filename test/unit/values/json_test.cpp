#include "runtime/values/input.h"
#include "test/unit/values/helpers.h"

#include <gmock/gmock.h>
#include <gmp.h>

#include <random>

namespace wavegate::values::test {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using testing::StartsWith;

struct Case {
  std::string input;
  Type type;
  std::string expected;
};

void expectOutcomes(const std::vector<Case> &cases) {
  for (const Case &entry : cases)
    EXPECT_EQ(outcome(entry.input, entry.type), entry.expected) << entry.input.substr(0, 80);
}

plan::Type inHexadecimal(plan::Type type) {
  type.isHexadecimal = true;
  for (plan::Type &part : type.parts)
    part = inHexadecimal(part);
  return type;
}

std::string format(std::string_view digits, const Fields &fields) {
  SecretBits bits;
  for (const char digit : digits)
    bits.push_back(digit - '0');
  return formatJson(bits, fields, {});
}

Type point() { return structure({"x", "y"}, {signedInt(4), signedInt(4)}); }
Fields twoFields() { return {{.name = "alice_x", .type = unsignedInt(3)}, {.name = "alice_y"}}; }

TEST(Layout, ScalarsStartWithTheirLowestBit) {
  EXPECT_EQ(bitsOf("6", only(unsignedInt(4))), "0110");
  EXPECT_EQ(bitsOf("-3", only(signedInt(5))), "10111");
  EXPECT_EQ(bitsOf("true", only(boolean())), "1");
  EXPECT_EQ(bitsOf(R"("A")", only(character())), "10000010");
  EXPECT_EQ(bitsOf(R"("Blue")", only(colour())), "01");
  EXPECT_EQ(bitsOf(R"("c")", only(alphabet("ACGT"))), "10");
}

TEST(Layout, FollowsTheTypeAndNotTheOrderOfKeys) {
  EXPECT_EQ(bitsOf(R"([{"y":1,"x":2},{"x":-1,"y":0}])", only(array(point(), 2))),
            "0100100011110000");
  EXPECT_EQ(bitsOf(R"({"alice_y":true,"alice_x":4})", twoFields()), "0011");
  EXPECT_EQ(bitsOf(">s\nACGT\n", only(array(alphabet("ACGT"), 4))), "00100111");
}

TEST(Integers, TakeEverySpelling) {
  expectOutcomes({{R"("0x7F")", signedInt(8), "127"},
                  {R"("-0x80")", signedInt(8), "-128"},
                  {R"("+0012")", unsignedInt(4), "12"},
                  {"-0", unsignedInt(1), "0"},
                  {"0Xff\r\n", unsignedInt(8), "255"},
                  {"18446744073709551616", unsignedInt(65), "18446744073709551616"},
                  {"-9223372036854775809", signedInt(65), "-9223372036854775809"},
                  {'"' + std::string(100'000, '0') + "5\"", unsignedInt(3), "5"}});
  for (const uint32_t width : {1, 7, 13, 31, 33, 65})
    EXPECT_EQ(format(std::string(width, '1'), only(signedInt(width))), "-1");
}

TEST(Integers, ThatDoNotFitNameBothWidths) {
  expectOutcomes({
      {R"("0xFFFFFFFFFF")", unsignedInt(32),
       "error: in: the value needs 40 bits, but UInt<32> has 32"},
      {"128", signedInt(8), "error: in: the value needs 9 bits with its sign, but Int<8> has 8"},
      {"[0,-129]", array(signedInt(8), 2),
       "error: in: $[1]: the value needs 9 bits with its sign, but Int<8> has 8"},
      {"256", character(), "error: in: expected a byte, from 0 to 255"},
      {"-1", unsignedInt(8), "error: in: the value is negative, but UInt<8> is unsigned"},
      {std::string(2'000'000, '9'), unsignedInt(plan::kMaxScalarBits),
       "error: in: the value needs more than 65536 bits, but UInt<65536> has 65536"},
  });
}

TEST(Integers, AreNeverRounded) {
  const std::string longFraction = std::string(400, '1') + ".5";
  for (const std::string &text : {"1.5"s, "2.0"s, "1e3"s, "1e999"s, longFraction})
    EXPECT_THAT(outcome('[' + text + ']', array(unsignedInt(2000), 1)), HasSubstr("an exponent"));
  for (const char *text : {R"("")", R"("0x")", R"("1 000")", R"("--1")", R"("0x-1")", R"("12a")"})
    EXPECT_THAT(outcome(text, signedInt(32)), StartsWith("error: in: expected an integer"));
}

TEST(Integers, PastADoublesRangeKeepTheirOrderAmongStrings) {
  const std::string digits(400, '7');
  const Type type = structure({"t", "n"}, {array(character(), kN), array(signedInt(1400), 3)});
  const std::string text =
      fmt::format(R"({{"t":"\"{0}\\","n":[{0},{1},-{0}1]}})", digits, digits.substr(100));
  EXPECT_EQ(outcome(text, type), text);
}

std::string digitsByGmp(const SecretBits &bits, bool isSigned, int base) {
  mpz_t value;
  mpz_init(value);
  for (size_t i = bits.size(); i-- > 0;) {
    mpz_mul_2exp(value, value, 1);
    (isSigned && i + 1 == bits.size() ? mpz_sub_ui : mpz_add_ui)(value, value, bits[i]);
  }
  std::vector<char> text(mpz_sizeinbase(value, base) + 2);
  mpz_get_str(text.data(), base, value);
  mpz_clear(value);
  return text.data();
}

SecretBits randomBits(size_t count, std::mt19937 &random) {
  SecretBits bits(count);
  for (uint8_t &bit : bits)
    bit = random() & 1;
  return bits;
}

void expectAgreementWithGmp(const SecretBits &bits, const Type &type) {
  const std::string decimal = digitsByGmp(bits, type.isSigned(), 10);
  std::string hex = digitsByGmp(bits, type.isSigned(), 16);
  hex.insert(hex.starts_with('-'), "0x");
  EXPECT_EQ(formatJson(bits, only(type), {}), decimal);
  const std::string padded = formatJson(bits, only(inHexadecimal(type)), {});
  for (const std::string &text : {decimal, '"' + decimal + '"', '"' + hex + '"', padded})
    EXPECT_EQ(encode(document(text), only(type), {}, {}), bits) << text;
}

TEST(Integers, AgreeWithGmpAtRandomAndExtremeValues) {
  std::mt19937 random(1);
  for (const uint32_t width : {1, 2, 8, 31, 32, 33, 63, 64, 65, 128, 997, 1000, 1025, 65536}) {
    SCOPED_TRACE(width);
    SecretBits top(width, 0);
    SecretBits belowTop(width, 1);
    std::swap(top.back(), belowTop.back());
    for (const SecretBits &bits : {SecretBits(width, 0), SecretBits(width, 1), top, belowTop,
                                   randomBits(width, random), randomBits(width, random)}) {
      expectAgreementWithGmp(bits, signedInt(width));
      expectAgreementWithGmp(bits, unsignedInt(width));
    }
  }
}

TEST(Shapes, ErrorsGiveThePath) {
  const Type points = array(point(), kN);
  expectOutcomes({
      {R"([{"x":1}])", points, R"(error: in: $[0]: the key "y" is missing)"},
      {R"([{"x":1,"y":2,"x":1}])", points, R"(error: in: $[0]: the key "x" appears twice)"},
      {R"([{"x":1,"Y\u001b":2}])", points,
       R"(error: in: $[0]: unknown key "Y?"; the keys are "x", "y")"},
      {R"([{"x":1,"y":null}])", points, "error: in: $[0].y: expected an integer, but found null"},
      {"[[1,2]]", points,
       R"(error: in: $[0]: expected an object with the keys "x", "y", but found a list)"},
      {"{\n}", points, "error: in: expected a list, but found an object"},
      {"1", boolean(), "error: in: expected true or false, but found a number"},
      {R"("red")", colour(),
       R"(error: in: the enum has no such member; it has "Red", "Green", "Blue")"},
      {R"("AB")", character(), "error: in: expected one letter of one byte, but found 2 bytes"},
      {"2", alphabet("ACGT"), "error: in: expected a string of one letter, but found a number"},
  });
}

TEST(Shapes, OneFieldMayStandUnderItsNameUnlessThatIsAMember) {
  const Type inner = structure({"alice"}, {boolean()});
  expectOutcomes({
      {R"({"alice":5})", signedInt(8), "5"},
      {R"({"alice":"hi"})", array(character(), kN), R"("hi")"},
      {R"({"alice":{"x":1,"y":2}})", point(), R"({"x":1,"y":2})"},
      {R"({"alice":true})", inner, R"({"alice":true})"},
      {R"({"bob":5})", signedInt(8), "error: in: expected an integer, but found an object"},
  });
}

TEST(Shapes, APartyWithNoFieldsNeedsNoFile) {
  EXPECT_EQ(echo(Document(), {}), "null");
  for (const char *nothing : {"", "null\n", "{}"})
    EXPECT_EQ(outcome(nothing, Fields{}), "null");
  EXPECT_EQ(outcome("5", Fields{}), "error: in: the program takes no input from this party");
  EXPECT_THAT([] { return echo(Document(), only(boolean())); },
              testing::ThrowsMessage<Error>(HasSubstr("from Alice, but no file was given")));
}

TEST(JsonLines, GiveOneElementEach) {
  const Type points = array(point(), kN);
  expectOutcomes({
      {"{\"x\":1,\"y\":2}\r\n\n{\"y\":4,\"x\":3}\n", points, R"([{"x":1,"y":2},{"x":3,"y":4}])"},
      {R"({"x":1,"y":2})", points, R"([{"x":1,"y":2}])"},
      {"[1,2]\n[3,4]", array(array(signedInt(8), kM), kN), "[[1,2],[3,4]]"},
      {"{\"x\":1,\"y\":2}\n{\"x\":1}", points, R"(error: in:2: the key "y" is missing)"},
  });
  EXPECT_THAT(outcome("{\"x\":1,\"y\":2}\n{\"x\"", points), StartsWith("error: in:2:5: not valid"));
  EXPECT_THAT(outcome("[1]\n[2]", array(signedInt(8), kN)), HasSubstr("give each"));
}

TEST(Syntax, ErrorsGiveLineAndColumnAndQuoteNothing) {
  const Type list = array(signedInt(8), kN);
  expectOutcomes({
      {"[1,\r\n 2,\r 3 4]", list,
       "error: in:3:4: not valid JSON: unexpected number literal; expected ']'"},
      {R"(["private words)", list,
       "error: in:1:16: not valid JSON: invalid string: missing closing quote"},
      {"[1]\0[2]"s, list,
       "error: in:1: a zero byte, so this is no text; save the file as UTF-8, or give raw bytes as "
       "a JSON list"},
      {"[1, ]", list, "error: in:1:5: not valid JSON: remove the comma after the last item"},
      {"['1']", list, "error: in:1:2: not valid JSON: strings take double quotes"},
      {" \n", list, "error: in is empty"},
      {">s\nACGT\n", list,
       "error: in: FASTA or FASTQ does not suit the type of this input; write JSON"},
  });
}

TEST(Limits, BoundNestingValuesAndBits) {
  EXPECT_EQ(outcome(std::string(100'000, '['), boolean()),
            "error: in: the JSON has more than the limit of 256 levels of nesting");
  const auto zeros = [](size_t count) {
    std::string text = "0,";
    while (text.size() < 2 * count)
      text += text;
    return '[' + text.substr(0, 2 * count - 1) + ']';
  };
  EXPECT_THAT(outcome(zeros(kMaxJsonValues), boolean()), HasSubstr("limit of 33554432 values"));
  EXPECT_THAT(outcome(zeros(40'000), array(unsignedInt(65536), kN)),
              HasSubstr("limit of 2147483648 bits"));
  EXPECT_THAT(outcome("[\"" + std::string(kMaxJsonStringBytes, ' ') + "\"]", array(boolean(), 1)),
              HasSubstr("limit of 64 MiB for JSON"));
}

plan::SizeValues sizesOf(const std::string &text, const Type &type) {
  return inferSizes(document(text), only(type), kSizeNames);
}

TEST(Sizes, ComeOnlyFromLengthsOfOneSize) {
  using Sizes = plan::SizeValues;
  const Type table = array(array(signedInt(1), kM), kN);
  EXPECT_EQ(sizesOf("[[100,2,3],[4,5,6]]", table), (Sizes{{"N", 2}, {"M", 3}}));
  EXPECT_EQ(sizesOf("[]", table), (Sizes{{"N", 0}}));
  EXPECT_EQ(sizesOf(R"(["abc"])", array(array(character(), kM), kN + kM)), (Sizes{{"M", 3}}));
  EXPECT_EQ(sizesOf("[1,2,3]", array(signedInt(1), 2)), Sizes{});
}

TEST(Sizes, ThatDisagreeNameBothPlaces) {
  const Type type = structure({"a", "b"}, {array(character(), kN), array(boolean(), kN)});
  EXPECT_EQ(outcome(R"({"a":"xy","b":[true]})", type),
            "error: in: $.b: found 1 element, but $.a has 2, and both have the length N");
}

TEST(Sizes, AWrongLengthSaysWhatIsNeeded) {
  EXPECT_EQ(outcome("[1]", array(signedInt(8), 2)),
            "error: in: found 1 element, but the program needs 2");
  const std::vector<int64_t> sizes = {int64_t{1} << 40, 0};
  EXPECT_THAT(
      [&] { return encode(document("ACG"), only(array(character(), kN + 1)), kSizeNames, sizes); },
      testing::ThrowsMessage<Error>(
          "in: found 3 letters, but the program needs 1099511627777 (N + 1)"));
}

TEST(Output, HasOneFormForEachNumberOfFields) {
  EXPECT_EQ(format("", {}), "null");
  EXPECT_EQ(format("0111", twoFields()), R"({"alice_x":6,"alice_y":true})");
  const plan::Type tuple = inHexadecimal({.kind = plan::Type::Kind::Struct,
                                          .names = {"a", "b"},
                                          .parts = {unsignedInt(9), {}},
                                          .isTuple = true});
  EXPECT_EQ(format("0101000001", only(tuple)), R"(["0x00a",true])");
  EXPECT_EQ(format("10011111", only(inHexadecimal(signedInt(8)))), R"("-0x07")");
}

TEST(Output, ShowsCodesWithoutANameAsNumbers) {
  EXPECT_EQ(format("1011", only(array(colour(), 2))), R"(["Green",3])");
  EXPECT_EQ(format("001111", only(array(alphabet("ACGTN"), 2))), R"(["N",7])");
}

TEST(Output, TextIsAStringOnlyIfPrintable) {
  const Type text = array(character(), kN);
  expectOutcomes({
      {"[34,92,10,9,13]", text, R"("\"\\\n\t\r")"},
      {R"("\u00e9\ud83e\uddec")", text, "\"\xc3\xa9\xf0\x9f\xa7\xac\""},
      {"[]", text, R"("")"},
      {"[65,0]", text, R"(["A",0])"},
      {"[27,127]", text, "[27,127]"},
      {"[194,155]", text, "[194,155]"},                 // A C1 control.
      {"[195]", text, "[195]"},                         // Cut short.
      {"[193,129]", text, "[193,129]"},                 // Overlong.
      {"[237,160,128]", text, "[237,160,128]"},         // A surrogate.
      {"[244,144,128,128]", text, "[244,144,128,128]"}, // Past the last code point.
  });
}

/// Every pattern of bits is a value of the type.
Type randomType(std::mt19937 &random, int depth) {
  switch (random() % (depth > 0 ? 10 : 6)) {
  case 0:
    return boolean();
  case 1:
    return signedInt(1 + random() % 130);
  case 2:
    return unsignedInt(1 + random() % 130);
  case 3:
    return character();
  case 4:
    return alphabet("ACGT-*\"\\");
  case 5:
    return {.kind = Kind::Enum, .bits = 1, .names = {"No", "Yes"}};
  case 6:
    return structure({"p", "q"}, {randomType(random, depth - 1), randomType(random, depth - 1)});
  default:
    return array(randomType(random, depth - 1), random() % 2 == 0 ? kN : kM - 1);
  }
}

TEST(Output, ReadsBackAsTheSameBits) {
  std::mt19937 random(2);
  for (int round = 0; round < 2000; ++round) {
    const std::vector<int64_t> sizes = {round % 5, round % 4};
    Fields fields;
    int64_t count = 0;
    for (size_t i = random() % 4; i > 0; --i) {
      fields.push_back({.name = fmt::format("f{}", i), .type = randomType(random, 3)});
      if (round % 3 == 0)
        fields.back().type = inHexadecimal(fields.back().type);
      count += fields.back().type.bitCount(sizes);
    }
    const SecretBits bits = randomBits(count, random);
    const std::string json = formatJson(bits, fields, sizes);
    ASSERT_EQ(encode(document(json), fields, kSizeNames, sizes), bits) << json;
  }
}

} // namespace
} // namespace wavegate::values::test
