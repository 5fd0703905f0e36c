#include "runtime/support/descriptor.h"
#include "runtime/support/files.h"
#include "runtime/values/record_list.h"
#include "test/unit/values/gzip.h"
#include "test/unit/values/variant_rows.h"

#include <gmock/gmock.h>
#include <htslib/vcf.h>
#include <sys/mman.h>

#include <random>

namespace wavegate::values::test {
namespace {

const std::vector<std::string> kCall = {"chrom", "pos", "ref", "alt", "ref_count", "alt_count"};

/// Its records start on line 9.
std::string vcfOf(const std::string &records, const std::string &samples = "ann") {
  return tabbed("##fileformat=VCFv4.2\n##contig=<ID=chr1>\n##contig=<ID=chrM>\n"
                "##FILTER=<ID=q10,Description=\"\">\n"
                "##INFO=<ID=END,Number=1,Type=Integer,Description=\"\">\n"
                "##FORMAT=<ID=GT,Number=1,Type=String,Description=\"\">\n"
                "##FORMAT=<ID=FT,Number=1,Type=String,Description=\"\">\n"
                "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT " +
                samples + '\n' + records);
}

/// What htslib writes in `mode`: "wb" for BCF, "wbu" for that without bgzip, and "wz" for VCF.
std::string rewritten(const std::string &text, const char *mode) {
  const Descriptor from(memfd_create("from", 0));
  const Descriptor to(memfd_create("to", 0));
  EXPECT_TRUE(writeAll(from.get(), text));
  const std::string target = fmt::format("/proc/self/fd/{}", to.get());
  htsFile *in = hts_open(fmt::format("/proc/self/fd/{}", from.get()).c_str(), "r");
  htsFile *out = hts_open(target.c_str(), mode);
  bcf_hdr_t *header = bcf_hdr_read(in);
  EXPECT_EQ(bcf_hdr_write(out, header), 0);
  bcf1_t *record = bcf_init();
  while (bcf_read(in, header, record) == 0)
    EXPECT_EQ(bcf_write(out, header, record), 0);
  bcf_destroy(record);
  bcf_hdr_destroy(header);
  EXPECT_EQ(hts_close(in) | hts_close(out), 0);
  return readFile(target, kMaxFileBytes);
}

void expectCalls(const std::string &file, const std::string &rows,
                 const InputOptions &options = {}) {
  for (const std::string &form :
       {file, gzip(file), rewritten(file, "wz"), rewritten(file, "wb"), rewritten(file, "wbu")})
    EXPECT_EQ(rowsOf(form, kCall, options), rows);
}

TEST(Vcf, GivesARowForEachAllele) {
  expectCalls(vcfOf("chr1 100 rs1 a g 50 PASS . GT 0/1\n"
                    "chr1 200 . CTT C,CT,GTT,CTA,CTTT . . . GT 2|4\n"
                    "chr1 300 . T . . . . GT 0/0\n"
                    "chr1 400 . TA *,<DEL>,TA[chr2:5[ . . END=900 GT 1/2\n"
                    "chr1 500 . A C,<NON_REF> . . . GT 0/1/1\n"
                    "chr1 501 . A <*> . . END=501 GT 0/0\n"
                    "chrM 7 . A C . . . GT 1\n"),
              "1 100 A G 1 1\n"
              "1 200 CTT C 0 0\n1 200 CT C 0 1\n1 200 C G 0 0\n1 202 T A 0 1\n1 200 C CT 0 0\n"
              "1 300 T null 2 0\n"
              "1 400 TA * 0 1\n1 400 TA <DEL> 0 1\n1 400 TA TA[chr2:5[ 0 0\n"
              "1 500 A C 1 2\n1 501 A null 2 0\nMT 7 A C 0 1\n");
  EXPECT_EQ(rowsOf(vcfOf("1 5 rs7 A C . . . GT 0/1\n1 6 . A C . . . GT 0/1\n"), {"ID", "pos"}),
            "rs7 5\nnull 6\n");
  expectCalls(vcfOf(""), "");
}

TEST(Vcf, CountsNoGenotypeThatIsInDoubt) {
  for (const std::string end :
       {". . GT ./.", ". . GT .", ". . GT ./1", "q10 . GT 0/1", ". . GT:FT 0/1:q10", ". . FT PASS"})
    expectCalls(vcfOf("chr1 5 . A C . " + end + "\nchr1 6 . A C . PASS . GT:FT 1/1:PASS\n" +
                      "chr1 7 . A C . . . GT:FT 0/0\n"),
                "1 5 A C null null\n1 6 A C 0 2\n1 7 A C 2 0\n");
  EXPECT_EQ(outcome(vcfOf("1 5 . A C . . . GT ./.\n"),
                    array(structure({"alt_count"}, {unsignedInt(2)}), kN)),
            "error: in:9: alt_count is missing here; remove the row, or put a '?' after the "
            "field's type");
}

TEST(Vcf, FindsTheVariantsThatWerePaddedAtRandom) {
  std::mt19937 random(19);
  const auto bases = [&](size_t most) {
    std::string run(random() % (most + 1), 'A');
    std::ranges::generate(run, [&] { return "ACGT"[random() % 4]; });
    return run;
  };
  std::string records, rows;
  for (size_t pos = 100; pos < 30'000; pos += 100) {
    // They differ at both ends, or one is a single base.
    std::string ref = 'A' + bases(3) + 'C', alt = 'G' + bases(3) + 'T';
    if (const size_t kind = random() % 4; kind < 2)
      (kind == 0 ? ref : alt) = random() % 2 == 0 ? "A" : "G";
    const std::string left = bases(3), right = bases(3);
    const size_t one = random() % 2, other = random() % 2;
    records += fmt::format("chr1 {0} . {1}{2}{4} {1}{3}{4} . . . GT 1 {5}|{6} 0/0/1\n",
                           pos - left.size(), left, ref, alt, right, one, other);
    rows += fmt::format("1 {} {} {} {} {}\n", pos, ref, alt, 2 - one - other, one + other);
  }
  expectCalls(vcfOf(records, "a b c"), rows, {.record = "b"});
}

TEST(Vcf, NumbersXAndYOnlyForHumans) {
  const auto namesOf = [](std::initializer_list<std::string> names) {
    std::string records;
    for (const std::string &name : names)
      records += name + " 5 . A C . . . GT 0/1\n";
    return rowsOf(vcfOf(records), {"chrom"});
  };
  EXPECT_EQ(namesOf({"CHR02", "23", "chr24", "mt", "chrUn_1", "chromo"}),
            "2\nX\nY\nMT\nUn_1\nchromo\n");
  EXPECT_EQ(namesOf({"23", "24", "29"}), "23\n24\n29\n");
  EXPECT_EQ(namesOf({"23", "chrx", "PAR1"}), "23\nX\nX\n");
}

TEST(Vcf, TakesOneOfSeveralSamples) {
  const std::string file = vcfOf("chr1 5 . A C . . . GT 0/0 0/1 1\n", "ann bob 2");
  expectCalls(file, "1 5 A C 2 0\n", {.record = "ann"});
  expectCalls(file, "1 5 A C 1 1\n", {.record = "number=2"});
  expectCalls(file, "1 5 A C 0 1\n", {.record = "name=2"});
  expectCalls(
      file,
      "error: in: the VCF has 3 samples; pick one with record=NAME or record=NUMBER (1 to 3)");
  expectCalls(
      file,
      "error: in: record \"2\" could mean two samples; write record=number=2 or record=number=3",
      {.record = "2"});
  EXPECT_THAT(rowsOf(file, kCall, {.record = "cy"}), testing::HasSubstr("no sample \"cy\""));
  EXPECT_EQ(rowsOf(file, {"pos"}), "5\n");
  const auto digestOf = [&](const char *sample) {
    RecordList records;
    records.append(document(file, {.record = sample}), only(variantRows(kCall)));
    return records.digest();
  };
  EXPECT_NE(digestOf("ann"), digestOf("bob"));
}

TEST(Vcf, RefusesWhatItCannotReadRight) {
  const std::string sites = tabbed("#CHROM POS ID REF ALT QUAL FILTER INFO\n1 5 . A C . . .\n");
  EXPECT_EQ(rowsOf(sites, {"pos", "alt"}), "5 C\n");
  const std::string good = vcfOf("1 5 . A C . . . GT 0/1\n");
  const std::pair<std::string, std::string> refusals[] = {
      {sites, "in: the VCF has no sample"},
      {vcfOf("1 5 . A <NON_REF> . . END=90 GT 0/0\n"), "in:9: this is a gVCF"},
      {rewritten(vcfOf("chr1 5 . A . . . END=90 GT 0/0\n"), "wb"), "in:1: this is a gVCF"},
      {vcfOf("1 5 . A C . . . DS 0.9\n"), "in: no record has a GT"},
      {vcfOf("1 5 . A C . . . GT 0/2\n"), "in:9: GT names an allele"},
      {vcfOf("1 5 . A C . . . GT 01-Jan\n"), "in:9: the record is not valid VCF"},
      {vcfOf("1 5 . A C . . . GT 1/1/1/1\n"), "in:9: $.alt_count: the value needs 3 bits"},
      {vcfOf("1 1.5E+08 . A C . . . GT 0/1\n"), "in:9: POS must be in plain digits"},
      {vcfOf("1 5 . A \"C,G\" . . . GT 0/1\n"), "in:9: an allele is empty, or has a quote"},
      {vcfOf("1 5 . A C, . . . GT 0/1\n"), "in:9: an allele is empty"},
      {vcfOf("1 5 . A C .  . GT 0/1\n"), "in:9: a column is empty"},
      {vcfOf("1 5 . A C . . . GT 0/1 0/0\n"), "in:9: the record has 11 of the header's 10"},
      {good + good, "in:10: a header among the records"},
      {"##fileformat=VCFv4.2\n#CHROM POS ID\n", "in:2: expected the header's last line"},
      {"##contig=<ID=1,IDX=2000000000>\n" + sites, "in: damaged header"},
      {"BCF\2\1", "in: only BCF 2.2"}};
  for (const auto &[file, message] : refusals)
    EXPECT_THAT(rowsOf(file, kCall), testing::StartsWith("error: " + message));
  EXPECT_THAT(rowsOf(good, {"pos", "qual"}),
              testing::HasSubstr("\"qual\", but a VCF gives only chrom, pos, id, ref, alt, "
                                 "ref_count, alt_count"));
}

TEST(Vcf, IsAnErrorWhereverARecordIsCut) {
  const std::string first = vcfOf("chr1 5 . A C . . . GT 0/1\n");
  const std::string file = first + tabbed("chr1 6 . A C . . . GT:FT 1/1:PASS\n");
  const auto expectErrors = [](const std::string &whole, size_t from) {
    for (size_t size = from; size < whole.size(); ++size)
      EXPECT_THAT(rowsOf(whole.substr(0, size), kCall), testing::StartsWith("error: in")) << size;
  };
  expectErrors(file, first.size() + 1);
  expectErrors(first.substr(0, first.size() - 1), 1 + first.rfind("chr1"));
  expectErrors(vcfOf(""), std::string_view("##fileformat=VCF").size());
  expectErrors(rewritten(file, "wbu"), rewritten(first, "wbu").size() + 1);
  expectErrors(rewritten(file, "wb"), 1);
  EXPECT_EQ(rowsOf(first.substr(0, first.size() - 1), kCall), "1 5 A C 1 1\n");
}

TEST(Vcf, MayInflatePastTheLimitOfOtherFiles) {
  const std::string note = gzip("##note=" + std::string(1 << 20, 'x') + '\n');
  std::string packed = gzip("##fileformat=VCFv4.2\n");
  for (size_t i = 0; i < kMaxFileBytes >> 20; ++i)
    packed += note;
  const Document large = document(packed + gzip(vcfOf("1 5 . A C . . . GT 0/1\n")));
  EXPECT_EQ(inferSizes(large, only(variantRows({"pos"})), kSizeNames).at("N"), 1);
  EXPECT_THAT([&] { return echo(large, only(array(unsignedInt(8), kN))); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("limit of 256 MiB")));
}

} // namespace
} // namespace wavegate::values::test
