#include "runtime/values/record_list.h"
#include "test/fuzz/targets.h"
#include "test/unit/values/variant_rows.h"

namespace wavegate::fuzz {
namespace {

using namespace std::string_literals;

const std::vector<values::test::Fields> &inputShapes() {
  using namespace values::test;
  static const Type row = structure({"id", "ok", "tag", "hue"},
                                    {signedInt(70), boolean(), array(character(), kM), colour()});
  static const std::vector<Fields> shapes = {
      only(array(character(), kN)),
      only(array(alphabet("ACGT*"), kN)),
      only(array(signedInt(16), kN)),
      only(array(array(unsignedInt(8), kM), kN)),
      only(array(row, kN)),
      only(array(colour(), kN)),
      only(unsignedInt(200)),
      {{.name = "x", .type = character()}, {.name = "y", .type = signedInt(9)}},
      only(array(array(character(), kM), kN)),
      only(bounded(structure({"d", "f", "t"}, {decimal(70, 3), optional(floating(32)),
                                               optional(bounded(character(), 5))}),
                   kN)),
      only(bounded(bounded(alphabet("ACGT"), kM), kN)),
      only(array(array(optional(floating(64)), kM), kN)),
      only(variantRows({"chrom", "pos", "id", "ref", "alt", "ref_count", "alt_count"})),
      only(variantRows({"chrom", "pos", "id", "effect_allele", "other_allele", "effect_weight"})),
      only(array(structure({"id"}, {optional(digest(61))}), kN))};
  return shapes;
}

/// The first byte picks the fields; the second, the options, and one record or all of them. What is
/// read must read back the same as JSON.
void readInput(std::string_view bytes) {
  if (bytes.size() < 2)
    return;
  const values::test::Fields &fields =
      inputShapes()[static_cast<uint8_t>(bytes[0]) % inputShapes().size()];
  const uint8_t choice = bytes[1];
  constexpr std::array kFormats = {"json", "jsonl", "fasta",  "fastq", "text", "lines",
                                   "csv",  "tsv",   "spaces", "vcf",   "pgs"};
  values::InputOptions options;
  if (const size_t number = choice % 16; number >= 14)
    options.record = number == 15 ? "b" : "2";
  else if (number > 0 && number <= kFormats.size())
    options.format = kFormats[number - 1];
  if ((choice & 0x20) != 0)
    options.header = (choice & 0x10) != 0;
  const auto document = values::Document::fromBytes(bytes.substr(2), "in", options);
  const bool takesEach = (choice & 0x40) != 0;
  values::RecordList records;
  if (takesEach)
    records.append(document, fields);
  for (size_t i = 0; i < (takesEach ? records.size() : 1); ++i) {
    const std::string json = values::test::echo(takesEach ? records[i] : document, fields);
    // The last shape has digests, which would be hashed again.
    if (&fields != &inputShapes().back())
      require(values::test::outcome(json, fields) == json, "an output reads back");
  }
}

Cases inputSeeds() {
  const std::string titles = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t";
  const std::string header = "##fileformat=VCFv4.2\n##contig=<ID=1>\n"
                             "##FORMAT=<ID=GT,Number=1,Type=String>\n" +
                             titles + "a\n" + '\0';
  // One record: A to C at 5, with the genotype 0/1.
  const std::string bcf = "BCF\2\2"s + static_cast<char>(header.size()) + "\0\0\0"s + header +
                          "\x1e\0\0\0\5\0\0\0\0\0\0\0\4\0\0\0\1\0\0\0\1\0\x80\x7f\0\0\2\0\1\0\0\1"
                          "\7\27A\27C\0\x11\1\x21\2\4"s;
  return {
      "\0\0plain text\n"s,
      "\0\0\"a\\n\\u00e9 \xc3\xa9\""s,
      "\0\0\xff\xfe>\0a\0\n\0A\0C\0"s,
      "\0\0\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\x01\x01\x00\xfe\xff\x41\x8b\x9e\xd9\xd3\x01\x00\x00\x00"s,
      "\0\0\x1f\x8b\x08\x04\x00\x00\x00\x00\x00\xff\x06\x00\x42\x43\x02\x00\x1f\x00"
      "\x01\x01\x00\xfe\xff\x41\x8b\x9e\xd9\xd3\x01\x00\x00\x00"s +
          "\x1f\x8b\x08\4\0\0\0\0\0\xff\6\0BC\2\0\x1b\0\3\0\0\0\0\0\0\0\0\0"s,
      "\0\3acgt\nacgt\n"s,
      "\1\0; note\r\n>a b\r\nAC gt\r\n\r\nA*\r\n"s,
      "\1\x0f>a\nAC\n>b\nGT\n",
      "\1\x0e@a\nAC\n+\n@!\n@b\nGT\n+b\n!!\n",
      "\1\x40>a\nAC\n>b\n>c d\nGT\n",
      "\0\x40\"ab\"\n\n[65]\n"s,
      "\2\x40[1, 2]\r\n[]",
      "\2\0[1, -2, \"0x7f\"]"s,
      "\2\0# c\nTitle\n\n\"\",\"x\"\n\"1\",5.0\n\"2\",-7\n"s,
      "\3\0,0,1\n0,3,4\n1,5,6\n"s,
      "\3\0\"V1\" \"V2\"\n\"1\" 3.0e+00 4\n"s,
      "\3\0600,1\n3,4\n",
      "\3\0[1,2]\n[3,4]"s,
      "\4\0sep=;\nID;note;ok;tag;hue\n12;\"a\n\"\"b\";TRUE;ab;Red\n"s,
      "\4\0"s + R"([{"id": 590295810358705651711, "ok": true, "tag": [0], "hue": "Red"}])",
      "\5\0alice\nRed\nBlue\n"s,
      "\6\0 0xffffffffffffffffffff\n"s,
      "\7\0x\ty\nq\t-3\n"s,
      "\x08\0a@x\n\"b@y\"\n"s,
      "\x09\0d;f;t\n-1,25;NA;ab\n1,234;5e-8;\n"s,
      "\x09\0"s + R"([{"d": 12e-3, "f": "-inf"}, {"d": "0.5", "f": null, "t": "abc"}])",
      "\x0a\0>a\nAC\n>b\n>c\nGTT\n"s,
      "\x0a\0@a\nAC\n+\n@!\n@b\nG\n+\n!\n"s,
      "\x0b\0a,b\n0.1,\nnan,1e308\n"s,
      "\x0c\x0f##fileformat=VCFv4.2\n##contig=<ID=chr1>\n"s + titles +
          "a\tb\n"
          "chr1\t5\trs1\tCTT\tC,cta,<*>\t.\tPASS\tEND=7\tGT:FT\t0\t1|2:PASS\n"
          "23\t9\t.\tA\t.\t.\tq10\t.\tGT\t./.\t0/0\n",
      "\x0c\0"s + bcf,
      "\x0d\0###PGS CATALOG SCORING FILE\n#variants_number=2\n"
      "rsID\teffect_allele\teffect_weight\tis_dominant\thm_chr\thm_pos\thm_inferOtherAllele\n"
      "rs1\tAT\t-1e-2\tFalse\t23\t5\tATT\nrs2\tC\t0,5\t\t\t\tA/G\n"s,
      "\x0e\0id,x\n123,1\nNA,2\n\"a b\",3\n"s};
}

} // namespace

const Target kInputs{"inputs", readInput, inputSeeds};

} // namespace wavegate::fuzz
