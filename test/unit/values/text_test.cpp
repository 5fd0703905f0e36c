#include "runtime/support/files.h"
#include "runtime/values/input.h"
#include "test/unit/test_data.h"
#include "test/unit/values/gzip.h"
#include "test/unit/values/helpers.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <random>

namespace wavegate::values::test {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using testing::StartsWith;

Type text() { return array(character(), kN); }
Type dna() { return array(alphabet("ACGT"), kN); }
Type protein() { return array(alphabet("ARNDCQEGHILKMFPSTWYVBZX*"), kN); }

/// Pairs of a file and the start of its error message, less "error: ".
using Refusals = std::vector<std::pair<std::string, std::string>>;

void expectRefusals(const Type &type, const Refusals &refusals) {
  for (const auto &[file, message] : refusals)
    EXPECT_THAT(outcome(file, type), StartsWith("error: " + message)) << file;
}

std::string utf16(const std::string &ascii, bool bigEndian) {
  std::string bytes = bigEndian ? "\xfe\xff" : "\xff\xfe";
  for (const char c : ascii)
    bytes += bigEndian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

TEST(Text, ReadsAlikeInEveryForm) {
  const std::vector<std::string> files = {
      "GATTACA",
      "GATTACA\r\n",
      " \"GATTACA\"\n",
      R"(["G","A","T","T","A","C","A"])",
      ">s\nGATTACA\n",
      ">s one\ngatTAca",
      ">s\r\nGAT\r\nTACA\r\n",
      ">s\rG\rATTAC\rA\r",
      "\n\n>s\n\nGAT \t\n\n TA CA\n\n",
      "; first\n# second\n>s\nGAT\n;within\nTACA\n",
      "\xef\xbb\xbf>s\nGATTACA\n",
      ">M\xfcller \xe9\nGATTACA\n",
      ">s\nGAT\xc2\xa0TA\xa0"s + "CA\n",
      ">s\nGATTACA*\n\n",
      utf16(">s\r\nGATTACA\r\n", false),
      utf16("\"GATTACA\"", true),
      "@r\nGATTACA\n+\nIIIIIII\n",
      "@r\r\ngatt\r\naca\r\n+r\r\n@>;#\r\n+II",
      gzip(">s\nGATTACA\n"),
      gzip(">s\nGATTACA\n") + std::string(512, '\0'),
      gzip("@r\nGAT") + gzip("TACA\n+\n#######\n") + gzip(""),
  };
  for (const std::string &file : files)
    for (const Type &type : {text(), dna()})
      EXPECT_EQ(outcome(file, type), R"("GATTACA")") << file;
}

TEST(Text, MayBeEmpty) {
  for (const char *file : {R"("")", "[]", ">none", ">none\n\n", "@r\n\n+\n\n"})
    EXPECT_EQ(outcome(file, dna()), R"("")") << file;
}

TEST(Text, IsAnEmptyFileOnlyWithTheOption) {
  for (const std::string &file : {""s, "\n"s, gzip("")}) {
    expectRefusals(dna(), {{file, "in: it is empty"}});
    EXPECT_EQ(outcome(file, dna(), {.format = "text"}), R"("")");
  }
}

TEST(PlainText, IsItsLinesOrWithTheOptionItsBytes) {
  EXPECT_EQ(outcome(" Mixed case\r\n\rhere\n \n", text()), R"(" Mixed case\n\nhere")");
  EXPECT_EQ(outcome(">acgt\r\nhere \n\n", text(), {.format = "text"}), R"(">acgt\r\nhere \n")");
  EXPECT_EQ(outcome("ACGT \n\n", text()), R"("ACGT")");
  EXPECT_EQ(outcome("caf\xe9\1\n"s, text()), R"(["c","a","f",233,1])");
  for (const std::string file :
       {"12345", "true", "@handle", "; a remark", "#tag", "// [x]", "a > b", "BZh", "kitten",
        "Saturday", "sitting", "cat", "BRCA1", "Mary Smith", "internationalization",
        "Elisabeth Schneider", "ann@example.org", "3 4", "CLUSTAL"})
    EXPECT_EQ(outcome(file + '\n', text()), '"' + file + '"');
  EXPECT_EQ(outcome("Hi\n> you said\nnot so", text()), R"("Hi\n> you said\nnot so")");
  EXPECT_EQ(outcome("acgt \n\n", dna()), R"("ACGT")");
}

TEST(PlainText, IsNotAGuessForAFileThatMayBeSomethingElse) {
  expectRefusals(
      text(),
      {{"\"ACGT", "in:1:6: not valid JSON: invalid string: missing closing quote; if this is plain "
                  "text, give input_format=text"},
       {R"({"seq":"ACGT"})", "in: expected a string or a list of letters, but found an object"},
       {"// mine\n\"ACGT\"\n", "in:1:1: not valid JSON: JSON has no comments"},
       {"```json\n\"ACGT\"\n```\n", "in:1: remove the Markdown fence"},
       {"My genes\n>s\nACGT\n", "in: line 2 could be the header of a sequence"},
       {"word \n", "in:1: the space that ends this line"},
       {">s " + std::string(40, 'A'), "in:1: the record is empty, but its header ends in"},
       {gzip("BAM\1"), "in: this cannot be read, as it is BAM"},
       {"CRAM\3\1rest", "in: this cannot be read, as it is CRAM"},
       {gzip("BCF\2\2"), "in: this cannot be read, as it is BCF"},
       {"PK\3\4rest", "in: this is a spreadsheet or a zip archive"},
       {"BZh91AY&SYrest", "in: this cannot be read"},
       {"\3757zXZ\0\0"s, "in: this cannot be read"},
       {"(\xb5/\xfd", "in: this cannot be read"},
       {gzip(gzip(">s\nA\n")), "in: this cannot be read"},
       {std::string(257, '\0') + "ustar\0"s, "in: this is a tar archive"},
       {std::string("ACG\nTT\0A", 8), "in:2: a zero byte"},
       {utf16(">s\nA\n", false).substr(2),
        "in:2: the byte 0x00 is not a letter of a sequence; save the file as UTF-8"},
       {utf16(">s\nA\n", true).substr(2), "in:1: a zero byte"},
       {utf16(">s\nA", false) + '\n', "in: damaged UTF-16"},
       {utf16("a", true) + "\xd8\x3e", "in: damaged UTF-16"},
       {"\xff\xfe\0\0>\0\0\0"s, "in:1: a zero byte"}});
  for (const char *file :
       {"acgtacgt", "ACGT\nACGT\n\n", "ACGT ACGT", ";old style\nACGT\n", "MKVL*", "MKV\nLAA",
        "mvhltpeeksavtalwgk", " 1 acgtac\n 7 gt", "my gene\nGATTACAGATTACA", "acgtrya", "acgt.",
        "ACGT\u00a0ACGT", "5'-ACGT-3'", "id,acgtacgt", "seq\nMKVLAAGIW\n",
        "mvhltpeeksavtjalwgkvnvdevggeal", "mvhltpeeks avtalwgkvn vdevggealg",
        "mvhltpeeksavtalwgk."})
    EXPECT_THAT(outcome(file, text()), StartsWith("error: in: this could be a sequence")) << file;
}

TEST(Alignments, AreRefusedByName) {
  const Refusals formats = {{"CLUSTAL W (1.83)\n\na  ACGT\n", "Clustal"},
                            {"# STOCKHOLM 1.0\na ACGT\n//\n", "Stockholm"},
                            {" 2 4\na         ACGT\nb         ACGA\n", "PHYLIP"},
                            {">P1;CRAB\nalpha crystallin\nMDIT*\n", "PIR"},
                            {"\n#NEXUS\nbegin data;\n", "NEXUS"},
                            {"##fileformat=VCFv4.2\n#CHROM\tPOS\n", "VCF"},
                            {"#CHROM\tPOS\tID\n1\t5\t.\n", "VCF"},
                            {"LOCUS  x\nORIGIN\n 1 acgt\n//\n", "GenBank"},
                            {"ID   x\nSQ   Sequence\n acgt\n//\n", "EMBL"},
                            {"@HD\tVN:1.6\n", "SAM"},
                            {"r\t0\tc\t1\t60\t4M\t*\t0\t0\tACGT\tIIII\n", "SAM"}};
  for (const auto &[file, name] : formats)
    for (const Type &type : {text(), protein(), array(text(), kM)})
      expectRefusals(type,
                     {{file, "in: this is in " + name}, {gzip(file), "in: this is in " + name}});
}

TEST(Utf16, BecomesUtf8) {
  EXPECT_EQ(outcome("\xff\xfe\xe9\0\x2d\x4e\x3e\xd8\xec\xdd"s, text()),
            "\"\u00e9\u4e2d\U0001f9ec\"");
}

TEST(Alphabets, RefuseOtherLettersWithThePlaceAndARemedy) {
  expectRefusals(dna(),
                 {{">s\nACGT\r\n\nACnT\n",
                   "in:4: 'n' is not in the alphabet ACGT; correct the input, or give the "
                   "program an alphabet that has it"},
                  {"@r\nACGU\n+\nIIII\n", "in:2: 'U' is not in the alphabet"},
                  {">s\nAC*\nGT\n", "in:2: '*' is not in the alphabet"},
                  {"ACRT\n", "in:1: column 3: 'R' is not in the alphabet"},
                  {R"("ACN")", "in: $[2]: 'N' is not in the alphabet"},
                  {R"(["A","N"])", "in: $[1]: 'N' is not in the alphabet"},
                  {"AC\xc2\xa0GT", "in:1: column 3: the character U+00A0 is not in the alphabet"},
                  {"ACGT\nACGT\n", "in:1: a space or line end could part"}});
  expectRefusals(protein(), {{">p\nMKU\n", "in:2: 'U' is not in the alphabet"}});
}

TEST(Fasta, RefusesNonLettersUnlessTheAlphabetHasThem) {
  for (const Type &type : {text(), dna()})
    expectRefusals(
        type, {{">s\n1 ACGT\n", "in:2: '1' is not a letter of a sequence; remove position numbers"},
               {">s\nAC-GT\n", "in:2: '-' is not a letter of a sequence; remove alignment gaps"},
               {">s\nAC>t\nGT\n", "in:2: '>' is not a letter of a sequence; a header or a comment"},
               {">s\nAC\xe2\x80\x8bGT\n", "in:2: the character U+200B is not a letter"},
               {">s\nAC\0GT\n"s, "in:2: the byte 0x00 is not a letter"}});
  EXPECT_EQ(outcome(">s\nac-1\n", array(alphabet("AC-1"), kN)), R"("AC-1")");
}

TEST(Fasta, DropsOnlyAClosingStop) {
  for (const Type &type : {text(), protein()}) {
    EXPECT_EQ(outcome(">p\nMK*\nW*\n; end\n", type), R"("MK*W")");
    EXPECT_EQ(outcome(">p\nMK**\n", type), R"("MK*")");
    EXPECT_EQ(outcome(R"("MK*")", type), R"("MK*")");
  }
}

TEST(Records, AreNeverJoined) {
  const std::string message = "a second record starts here, but the program takes one sequence; "
                              "pick one with record=NAME or record=NUMBER (1 to ";
  expectRefusals(dna(), {{">a\nAC\n>b\n>c\nT\n", "in:3: " + message + "3)"},
                         {"@a\nAC\n+\n@I\n@b\nGT\n+\nII\n", "in:5: " + message + "2)"}});
}

TEST(Records, ArePickedByNameOrNumber) {
  const auto pick = [](const char *record) {
    return outcome(">1 first\nA\n>10\nC\n>2\nG\n>twin\nT\n>twin\nNN\n", dna(), {record});
  };
  for (const char *first : {"1", "1 first", "number=1"})
    EXPECT_EQ(pick(first), R"("A")");
  EXPECT_EQ(pick("10"), R"("C")");
  EXPECT_EQ(pick("number=2"), R"("C")");
  EXPECT_EQ(pick("name=2"), R"("G")");
  EXPECT_EQ(pick("4"), R"("T")");
  EXPECT_THAT(pick("5"), StartsWith("error: in:10: 'N'"));
  EXPECT_EQ(pick("2"), R"(error: in:5: record "2" could mean this record or an earlier one; )"
                       "write record=number=2 or record=number=3");
  EXPECT_THAT(pick("twin"), HasSubstr("number=4 or record=number=5"));
  for (const char *absent : {"0", "6", "twi", "", "99999999999999999999999"})
    EXPECT_THAT(pick(absent), HasSubstr("or a number from 1 to 5"));
  EXPECT_EQ(outcome("@a\nAC\n+\n@b\n@b\nGT\n+\nII\n", dna(), {"b"}), R"("GT")");
  for (const char *file : {"ACGT", R"("ACGT")"})
    EXPECT_THAT(outcome(file, dna(), {"1"}), HasSubstr("record applies only to"));
}

TEST(Fastq, RefusesDamage) {
  expectRefusals(text(), {{"@r\nACGT\n", "in:1: this FASTQ record has no '+' line"},
                          {"@r\nACGT\n+\nIII", "in:1: this FASTQ record needs one quality"},
                          {"@r\nACGT\n+\nIIIII\n", "in:1: this FASTQ record needs one quality"},
                          {"@r\nAC\n+\nII\nGT\n", "in:5: expected a record's header"}});
}

TEST(Gzip, RefusesDamage) {
  const std::string packed = gzip(">s\nGATTACA\n");
  for (size_t size = 2; size < packed.size(); ++size)
    EXPECT_EQ(outcome(packed.substr(0, size), text()),
              "error: in: damaged gzip file: it is cut short");
  std::string wrongChecksum = packed;
  wrongChecksum[packed.size() - 5] ^= 1;
  expectRefusals(text(), {{wrongChecksum, "in: damaged gzip"},
                          {packed + "AC", "in: damaged gzip"},
                          {packed + "\0\0\0A"s, "in: damaged gzip"}});
}

TEST(Gzip, InflatesOnlyUpToTheLimit) {
  const std::string mebibyte = gzip(std::string(1 << 20, 'A'));
  std::string packed;
  for (size_t i = 0; i <= kMaxFileBytes >> 20; ++i)
    packed += mebibyte;
  EXPECT_EQ(outcome(packed, text()), "error: in: it holds more than the limit of 256 MiB");
}

TEST(Fasta, ReadsMillionsOfLettersAtAnyWrapping) {
  std::mt19937 random(3);
  std::string letters(2'000'000, 'A');
  for (char &letter : letters)
    letter = "ACGT"[random() % 4];
  std::string file = ">long";
  for (size_t at = 0, width = 0; at < letters.size(); at += width) {
    width = random() % 200;
    file += std::array{"\n", "\r\n", "\r"}[random() % 3] + letters.substr(at, width);
  }
  EXPECT_TRUE(outcome(file, dna()) == '"' + letters + '"');
}

TEST(Files, AreLoadedOnceAndNamedInMessages) {
  const std::string path = fmt::format("{}my input {}.fa", testing::TempDir(), getpid());
  writeFile(path, ">s\nACGN\n");
  const Document input = Document::load(path);
  std::filesystem::remove(path);
  EXPECT_EQ(echo(input, only(text())), R"("ACGN")");
  EXPECT_THAT([&] { return echo(input, only(dna())); },
              testing::ThrowsMessage<Error>(StartsWith(path + ":2: 'N'")));
  EXPECT_THAT([&] { return Document::load(path); }, testing::ThrowsMessage<Error>(HasSubstr(path)));
}

TEST(Files, RealSequencesHaveTheirKnownLengths) {
  const auto folder = wavegate::test::testData("data/sequences");
  if (!folder)
    GTEST_SKIP() << "WAVEGATE_TEST_DATA is not set";
  const auto length = [&](const char *name, const Type &type, const InputOptions &options = {}) {
    return echo(Document::load(*folder / name, options), only(type)).size() - 2;
  };
  EXPECT_EQ(length("MT-human.fa", dna()), 16569);
  EXPECT_EQ(length("MT-orang.fa", dna()), 16499);
  EXPECT_EQ(length("centaurea.nu", text()), 1002);
  EXPECT_EQ(length("alpha.faa", protein()), 142);
  EXPECT_EQ(length("beta.faa", protein()), 147);
  EXPECT_EQ(length("loveliesbleeding.pro", protein()), 304);
  EXPECT_EQ(length("protein_lib.fa", protein(), {"1"}), 54);
  EXPECT_THAT([&] { return length("centaurea.nu", dna()); },
              testing::ThrowsMessage<Error>(HasSubstr("'N' is not in the alphabet")));
  EXPECT_THAT([&] { return length("protein_lib.fa", protein()); },
              testing::ThrowsMessage<Error>(HasSubstr("(1 to 12)")));
}

} // namespace
} // namespace wavegate::values::test
