#include "test/unit/values/helpers.h"

#include <gmock/gmock.h>
#include <gmp.h>

#include <cmath>
#include <random>

namespace wavegate::values::test {
namespace {

using Outcomes = std::initializer_list<std::pair<const char *, const char *>>;

/// Each file gives its JSON, or, after a '!', an error with those words.
void expectEach(const Type &type, Outcomes cases, const InputOptions &options = {}) {
  for (const auto &[file, expected] : cases) {
    const std::string found = outcome(file, type, options);
    if (expected[0] == '!')
      EXPECT_THAT(found, AllOf(testing::StartsWith("error: "), testing::HasSubstr(expected + 1)))
          << file;
    else
      EXPECT_EQ(found, expected) << file;
  }
}

uint64_t wordOf(const std::string &file, const Type &type) {
  return encodePacked(document(file), only(type), {}, {}).read(0, type.bits);
}

/// The value whose bits are these numbers, each with its width.
Value valueOfWords(const Type &type, std::initializer_list<std::pair<uint64_t, unsigned>> words) {
  PackedBits bits;
  for (const auto &[word, width] : words)
    bits.append(word, width);
  return decode(bits, only(type), {});
}

TEST(Decimals, AreReadAndPrintedExactly) {
  expectEach(decimal(16, 2), {{"1.5", "1.50"},
                              {"-0.05", "-0.05"},
                              {"-0.0", "0.00"},
                              {R"("+.5")", "0.50"},
                              {"7", "7.00"},
                              {"1200e-4", "0.12"},
                              {"0.003E+3", "3.00"},
                              {"0e999999999999999999999", "0.00"},
                              {"1.2500000000000000000000000000", "1.25"},
                              {"-327.68", "-327.68"},
                              {"327.68", "!too large for Decimal<16, 2>"},
                              {"1e999999999999999999999", "!too large"},
                              {"0.125", "!has 3 decimal places"},
                              {"5e-8", "!has 8 decimal places"},
                              {"true", "!expected a number"}});
  for (const char *text : {"", ".", "-", "1e", "e5", "1.2.3", "1,5", "0x10", "inf", "5%", "--1"})
    EXPECT_THAT(outcome(fmt::format("\"{}\"", text), decimal(16, 2)),
                testing::HasSubstr("expected a number"));
  expectEach(decimal(8, 0), {{"1e2", "100"}});
}

TEST(Decimals, AgreeWithGmp) {
  std::mt19937_64 random(19);
  mpz_t units;
  mpz_init(units);
  for (int round = 0; round < 300; ++round) {
    const uint32_t places = random() % 30;
    const auto digits = static_cast<int64_t>(random()) >> random() % 64;
    const int zeros = static_cast<int>(random() % 20);
    mpz_ui_pow_ui(units, 10, zeros);
    mpz_mul_si(units, units, digits);
    std::string bits;
    for (int i = 0; i < 130; ++i)
      bits += static_cast<char>('0' + mpz_tstbit(units, i));
    const std::string text = fmt::format("{}e{}", digits, zeros - static_cast<int>(places));
    const Type type = decimal(130, places);
    EXPECT_EQ(bitsOf(text, only(type)), bits) << text;
    EXPECT_EQ(bitsOf(outcome(text, type), only(type)), bits) << text;
  }
  mpz_clear(units);
}

TEST(Decimals, TakeACommaUnlessItCouldMarkThousands) {
  expectEach(array(structure({"n", "w"}, {signedInt(8), decimal(32, 3)}), kN),
             {{"n;w\n1;0,5\n2;1,234\n", R"([{"n":1,"w":0.500},{"n":2,"w":1.234}])"},
              {"n,w\n1,\"-1,5E-2\"\n", R"([{"n":1,"w":-0.015}])"},
              {"n,w\n1,1.234\n", R"([{"n":1,"w":1.234}])"},
              {"n;w\n1;0.5\n2;1.234\n", R"([{"n":1,"w":0.500},{"n":2,"w":1.234}])"},
              {"n;w\n1;1,234\n", "!could mark thousands"},
              {"n;w\n1;1.234\n", "!could mark thousands"},
              {"n\tw\n1\t0,5\n2\t1.234\n", "!could mark thousands"},
              {"n\tw\n1\t0.5\n2\t1,234\n", "!could mark thousands"},
              {"n;w\n1;1.234,5\n", "!no groups"},
              {"n,w\n1,0,5\n", "!the row has 3 cells"},
              {"n,w\n1,NA\n", "!the value is missing"}});
  expectEach(array(decimal(16, 2), kN), {{"alice\n0,5\n2\n", "[0.50,2.00]"},
                                         {"0.5,2\n", "[0.50,2.00]"},
                                         {"0,5\n", "!one number or two"},
                                         {"0,5\n1,25\n", "!if the comma marks decimals"}});
  expectEach(array(decimal(16, 2), kN), {{"0,5\n1,25\n", "[0.50,1.25]"}}, {.format = "lines"});
}

TEST(Floats, AreRoundedOnceAndPrintedShort) {
  // Through a double, the first would be a tie and round down.
  expectEach(floating(32), {{"1.000000059604644775390625000001", "1.0000001"},
                            {"1.000000059604644775390625", "1.0"},
                            {"0.1", "0.1"},
                            {"16777217", "16777216.0"},
                            {"1e-45", "1e-45"},
                            {"-1e-60", "-0.0"},
                            {"3.4028235e38", "3.4028235e+38"},
                            {"3.4028236e38", "!too large for Float32"}});
  expectEach(floating(64), {{"5e-324", "5e-324"},
                            {"1000e-500", "0.0"},
                            {"0.001e400", "!too large for Float64"},
                            {R"("-inf")", R"("-inf")"},
                            {R"("Infinity")", R"("inf")"},
                            {R"("nan")", R"("nan")"},
                            {"[NaN]", "!write null"},
                            {R"("0x1p3")", "!expected a number"}});
  expectEach(array(floating(64), kN), {{"Infinity\n-Inf\n.5\n", R"(["inf","-inf",0.5])"},
                                       {"1\nNaN\n", "!the value is missing"}});
}

TEST(Floats, AgreeWithTheCLibrary) {
  std::mt19937_64 random(754);
  for (int round = 0; round < 2000; ++round) {
    const std::string text =
        fmt::format("-{}.{}e{}", random() % 10, random(), static_cast<int>(random() % 85) - 48);
    EXPECT_EQ(static_cast<uint32_t>(wordOf(text, floating(32))),
              std::bit_cast<uint32_t>(std::strtof(text.c_str(), nullptr)));
    EXPECT_EQ(wordOf(text, floating(64)),
              std::bit_cast<uint64_t>(std::strtod(text.c_str(), nullptr)));
    if (const uint64_t word = random(); std::isfinite(std::bit_cast<double>(word))) {
      const std::string printed = formatJson(valueOfWords(floating(64), {{word, 64}}));
      EXPECT_EQ(std::bit_cast<uint64_t>(std::strtod(printed.c_str(), nullptr)), word);
    }
  }
}

TEST(Digests, AreTheLowBitsOfSha256) {
  // FIPS 180-2, appendix B.1; and `printf 123 | sha256sum`.
  expectEach(
      digest(256),
      {{R"("abc")", R"("0xba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")"}});
  expectEach(digest(11), {{"abc\n", R"("0x5ad")"}});
  for (const char *file : {"[123]", R"([" 123\u00a0"])", "123\n", "alice,x\n\" 123 \",1\n"})
    EXPECT_EQ(outcome(file, array(digest(32), kN)), R"(["0xf7a27ae3"])") << file;
}

TEST(Digests, RefuseKeysThatWouldMatchNothing) {
  const Type keys = array(structure({"id"}, {digest(32)}), kN);
  expectEach(keys, {{"ID\n123\n", R"([{"id":"0xf7a27ae3"}])"},
                    {"x,id\n1,123.0\n", "!rewrote"},
                    {"x;id\n1;123,00\n", "!rewrote"},
                    {"x;id\n1;1,234,567\n", "!rewrote"},
                    {"x,id\n1,=\"0123\"\n", "!rewrote"},
                    {"x,id\n1,1.2E+11\n", "!an exponent"},
                    {"x,id\n1,1e+05\n", "!an exponent"},
                    {"x,id\n1,M\xfcller\n", "!UTF-8"},
                    {"x,id\n1,Mu\u0308ller\n", "!U+0308"},
                    {"x,id\n1,a\u00a0b\n", "!U+00A0"},
                    {"x,id\n1,\n", "!the key is missing"},
                    {"x,id\n1,nan\n", "!the key is missing"},
                    {"x,id\n1,.\n", "!the key is missing"},
                    {"x id\n1 123\n", "!a space could part cells"},
                    {"patient\n123\n", "!could be a header"},
                    {R"([{"id": 123.0}])", "!the key is a float"},
                    {R"([{"id": "123.0"}])", "!rewrote"},
                    {R"([{"id": "nan"}])", "!a missing key or a key"},
                    {R"([{"id": " "}])", "!the key is missing"}});
  expectEach(keys, {{"id\n1.2E+11\n", "!an exponent"}}, {.format = "csv"});
  expectEach(array(digest(32), kN), {{"id\n123\n", "!could be a header"}});
  EXPECT_EQ(outcome("id\n250.0\n", keys, {.format = "csv"}),
            outcome(R"([{"id":"250.0"}])", keys, {.format = "json"}));
  for (const char *key : {"2310009E13", "1.25", "#12", "Nan", "John Smith", "M\xc3\xbcller"})
    EXPECT_THAT(outcome(fmt::format("id\n{}\n", key), keys), testing::StartsWith(R"([{"id":"0x)"));
}

TEST(Optionals, AreNullAbsentOrAnEmptyCell) {
  const Type rows = array(structure({"n", "v", "t"}, {signedInt(8), optional(signedInt(8)),
                                                      optional(bounded(character(), 3))}),
                          kN);
  const char *json = R"([{"n":1,"v":null,"t":"-"},{"n":2,"v":0,"t":null}])";
  expectEach(rows, {{json, json},
                    {R"([{"n":1,"t":"-"},{"n":2,"v":0}])", json},
                    {"n,v,t\n1,,-\n2,0.0,\n", json},
                    {"n\tv\tt\n1\t.\t-\n2\t0\t\n", json},
                    {"\"n\" \"v\" \"t\"\n1 NA \"-\"\n2 0 NA\n", json},
                    {"1,#N/A,-\n2,0,NULL\n", json},
                    {"n,v\n1,2\n", "!no column \"t\""},
                    {"n,v,t\n1,2\n", "!the row ends before this column"},
                    {"n,v,t\n1,#DIV/0!,a\n", "!expected an integer"},
                    {"n,v,t\n1,2,\"NA\"\n", "!a missing value or a text"},
                    {R"([{"v":1}])", "!the key \"n\" is missing"}});
  expectEach(array(array(optional(signedInt(8)), kM), kN),
             {{"a,b\n,2\n3,\n", "[[null,2],[3,null]]"},
              {"a,b\n1,2\n3\n", "!the row has 1 cells"},
              {"a,b\n1,2\n,\n", "!this empty row"}});
  expectEach(array(optional(digest(8)), kN), {{R"(["", null, 123])", R"([null,null,"0xe3"])"}});
  expectEach(optional(floating(32)), {{"null", "null"}, {"NA\n", "null"}, {"2", "2.0"}});
  expectEach(optional(bounded(character(), 4)), {{"null", "null"}, {R"("")", R"("")"}});
  EXPECT_EQ(bitsOf("[null, 1]", only(array(optional(unsignedInt(2)), 2))), "000101");
}

TEST(Bounds, AreFilledWithZerosAndFollowedByTheLength) {
  const std::string one = "1" + std::string(31, '0');
  for (const char *file : {"[3]", "3\n", "alice\n3\n"})
    EXPECT_EQ(bitsOf(file, only(bounded(unsignedInt(2), 3))), "110000" + one) << file;
  for (const char *file : {R"("T")", R"(["t"])", "t\n", ">a\nT\n", "@a\nT\n+\n!\n"})
    EXPECT_EQ(bitsOf(file, only(bounded(alphabet("ACGT"), 3))), "110000" + one) << file;
  expectEach(bounded(character(), 2),
             {{"abc", "!found 3 letters, but the program takes at most 2"}});
  expectEach(bounded(structure({"x"}, {signedInt(8)}), 2),
             {{"x\n", "[]"},
              {"{\"x\":1}\n{\"x\":2}\n", R"([{"x":1},{"x":2}])"},
              {"x\n1\n2\n3\n", "!at most 2"}});
  expectEach(array(bounded(signedInt(8), kM), kN), {{"1,2\n3\n", "[[1,2],[3]]"}});
}

TEST(Bounds, SetOnlyTheSizesThatAreNotGiven) {
  const auto sizesOf = [](const Type &type, const plan::SizeValues &given) {
    return inferSizes(document(R"(["A", "ACG", ""])"), only(type), kSizeNames, nullptr, given);
  };
  const Type texts = bounded(bounded(character(), kM), kN);
  using Sizes = plan::SizeValues;
  EXPECT_EQ(sizesOf(texts, {}), (Sizes{{"N", 3}, {"M", 3}}));
  EXPECT_EQ(sizesOf(texts, {{"M", 9}}), (Sizes{{"N", 3}}));
  EXPECT_THROW(sizesOf(texts, {{"M", 2}}), Error);
  EXPECT_EQ(sizesOf(array(bounded(character(), kM * 2), 3), {}), (Sizes{{"M", 2}}));
  EXPECT_EQ(sizesOf(array(bounded(character(), kM + kN), 3), {{"N", 2}}), (Sizes{{"M", 1}}));
  EXPECT_EQ(sizesOf(array(bounded(character(), kN - 1), kN), {}), (Sizes{{"N", 3}}));
  EXPECT_FALSE(hidesLength(texts, kSizeNames, {}));
  EXPECT_TRUE(hidesLength(texts, kSizeNames, {{"M", 9}}));
  EXPECT_FALSE(hidesLength(array(character(), 3), kSizeNames, {}));
}

TEST(Bounds, TakeEveryRecordOfFastaOrFastq) {
  const Type dna = alphabet("ACGT");
  for (const Type &list : {array(bounded(dna, kM), kN), bounded(bounded(dna, 5), 9)})
    expectEach(list, {{">a\nac\ng\n>b\n>c\nT*\n", R"(["ACG","","T"])"},
                      {"@a\nAC\n+\n@!\n@b\nG\n+\n!\n", R"(["AC","G"])"},
                      {">a\nAC\n>b\nAN\n", "!in:4: 'N' is not in the alphabet"}});
  const Type alike = array(array(dna, kM), kN);
  expectEach(alike, {{">a\nAC\n>b\nGT\n", R"(["AC","GT"])"},
                     {">a\nAC\n>b\nG\n", "!in:3: found 1 letter, but line 1 has 2"}});
  expectEach(alike, {{"AC\nGT\n", "!one sequence or many"}}, {.format = "fasta"});
  expectEach(array(signedInt(8), kN), {{">a\nAC\n", "!does not suit"}});
}

TEST(Printing, HidesNoRevealedBit) {
  const Type maybe = optional(unsignedInt(4));
  EXPECT_EQ(formatJson(valueOfWords(maybe, {{8, 4}, {0, 1}})), R"({"value":8,"present":false})");
  EXPECT_EQ(formatJson(valueOfWords(optional(maybe), {{0, 5}, {1, 1}})),
            R"({"value":null,"present":true})");
  const Type list = bounded(unsignedInt(4), 2);
  EXPECT_EQ(formatJson(valueOfWords(list, {{0x05, 8}, {1, 32}})), "[5]");
  EXPECT_EQ(formatJson(valueOfWords(list, {{0x85, 8}, {1, 32}})), R"({"items":[5,8],"length":1})");
  EXPECT_EQ(formatJson(valueOfWords(list, {{0, 8}, {3, 32}})), R"({"items":[0,0],"length":3})");
}

TEST(Printing, TellsPythonWhichNumbersAreDecimals) {
  const Type row = structure({"d", "f"}, {decimal(8, 1), array(floating(32), 2)});
  EXPECT_EQ(formatJson(typedForPython(valueOfWords(row, {{5, 8}, {0xff800000, 32}, {0, 32}}))),
            R"({"d":0.5E0,"f":[-Infinity,0.0]})");
  PackedBits zeros;
  zeros.resize(kMostListedValues + 1);
  const std::string json = formatJson(
      typedForPython(decode(zeros, only(array(decimal(1, 0), kMostListedValues + 1)), {})));
  EXPECT_EQ(std::ranges::count(json, 'E'), kMostListedValues + 1);
  EXPECT_THAT(json, testing::EndsWith(",0E0,0E0]"));
}

} // namespace
} // namespace wavegate::values::test
