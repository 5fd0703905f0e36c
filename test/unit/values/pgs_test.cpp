#include "test/unit/values/gzip.h"
#include "test/unit/values/variant_rows.h"

#include <gmock/gmock.h>

namespace wavegate::values::test {
namespace {

const std::vector<std::string> kWeight = {"chrom",         "pos",          "id",
                                          "effect_allele", "other_allele", "effect_weight"};
const std::string kCatalog = "###PGS CATALOG SCORING FILE - see the Catalog\n#format_version=2.0\n";

TEST(Pgs, PrefersTheHarmonisedColumns) {
  const std::string file =
      kCatalog + "#variants_number=5\n" +
      tabbed("rsID chr_name chr_position effect_allele other_allele effect_weight is_dominant "
             "hm_rsID hm_chr hm_pos hm_inferOtherAllele\n"
             "rs1 1 10 a g 0.25 False rs11 chr2 20 \n"
             "rs2 1 11 T  -1.5e-3 FALSE  23 21 C\n"
             " 1 12 T  2   X 22 A/C\n"
             "rs4 1 13 GCTT GCT 1E-04 0  M 30 \n"
             "rs5 1 14 - C 0 False    \n");
  for (const std::string &form : {file, gzip(file)})
    EXPECT_EQ(rowsOf(form, kWeight), "2 20 rs11 A G 0.2500\nX 21 rs2 T C -0.0015\n"
                                     "X 22 null T null 2.0000\nMT 31 rs4 CT C 0.0001\n"
                                     "null null rs5 - C 0.0000\n");
}

TEST(Pgs, ReadsTheSameScoreHoweverItWasSaved) {
  for (const std::string &file :
       {"### PGS CATALOG SCORING FILE\n# Number of Variants = 2\n" +
            tabbed("rsID chr_name chr_position effect_allele reference_allele effect_weight\n"
                   "rs1 1 1000 A G 0.125\nrs2 X 2000 C T -1.234"),
        std::string("###PGS CATALOG SCORING FILE,,,,,,\r\n\"#citation=Li, Wu (2020)\",,,,,,\r\n"
                    "rsID,locus_name,chr_name,chr_position,effect_allele,other_allele,effect_weight"
                    "\r\nrs1,\"A, B\",1,1000,A,G,0.125\r\nrs2,,X,2000,C,T,-1.234\r\n,,,,,,\r\n"),
        std::string(
            "My score\n\nRSID;Chr Name;Chr Position;Effect Allele;Other Allele;Effect Weight"
            "\nrs1;1;1000;A;G;0,125\nrs2;X;2000;C;T;-1,234\n"),
        std::string(",id,chrom,pos,effect_allele,other_allele,effect_weight\n"
                    "0,rs1,1.0,1000.0,A,G,0.125\n1,rs2,23.0,2000.0,C,T,-1.234\n"),
        std::string("id chrom pos effect_allele other_allele effect_weight\n"
                    "rs1  1  1000 A G 0.125\nrs2  X  2000 C T -1.234\n")})
    EXPECT_EQ(rowsOf(file, kWeight), "1 1000 rs1 A G 0.1250\nX 2000 rs2 C T -1.2340\n") << file;
}

TEST(Pgs, RefusesRowsThatAreNotAdditive) {
  const std::array<std::string, 3> cases[] = {{"is_dominant", "True", "is dominant"},
                                              {"is_recessive", "TRUE", "is recessive"},
                                              {"is_haplotype", "1", "is for a haplotype"},
                                              {"is_diplotype", "true", "is for a diplotype"},
                                              {"is_interaction", "T", "is for an interaction"},
                                              {"effect_type", "dominant", "is not additive"},
                                              {"dosage_0_weight", "0", "has a weight for each"}};
  for (const auto &[title, mark, cause] : cases)
    EXPECT_THAT(
        rowsOf(fmt::format("effect_allele,effect_weight,{}\nA,1,\nA,1,{}\n", title, mark), kWeight),
        testing::StartsWith(
            fmt::format("error: in:3: column 3: by its {}, the row {}", title, cause)));
  EXPECT_THAT(rowsOf(kCatalog + "effect_allele,dosage_1_weight\nA,1\n", kWeight),
              testing::HasSubstr("has a weight for each number of copies"));
}

TEST(Pgs, RefusesWhatItCannotReadRight) {
  const std::string titles = "chr_name;chr_position;effect_allele;effect_weight;OR\n";
  const std::string unplaced = kCatalog + "rsID,chr_name,effect_allele,effect_weight\nrs1,1,A,2\n";
  EXPECT_EQ(rowsOf(unplaced, {"id", "effect_weight"}), "rs1 2.0000\n");
  const std::pair<std::string, std::string> refusals[] = {
      {unplaced, "in: the scoring file gives no positions; take the PGS Catalog's harmonised"},
      {kCatalog, "in: the scoring file has no header"},
      {titles, "in: the scoring file has no rows"},
      {"#variants_number=2\n" + titles + "1;5;A;1;1\n", "in:1: the score has 2 variants"},
      {titles + "1;5;A;0.1", "in: the scoring file ends within a row"},
      {titles + "1;5;A;NA;1\n", "in:2: the row has no effect_weight"},
      {titles + "1;5;A;1;1\nTotal;;;1;\n", "in:3: the row has no effect_allele"},
      {titles + "1;5;A;1;1;1\n", "in:2: the row has 6 cells"},
      {titles + "1;1.2E+08;A;1;1\n", "in:2: column 2: the number has an exponent"},
      {titles + "1;-5;A;1;1\n", "in:2: column 2: expected a position"},
      {titles + "1;5;A;0,5;1\n1;6;A;1.234;1\n", "in:3: column 4: the weight's mark could"},
      {titles + "1;5;A;1,234;1\n", "in:2: column 4: the weight's mark could"},
      {"effect_weight;" + titles, "in:1: two columns are headed \"effect_weight\""}};
  for (const auto &[file, message] : refusals)
    EXPECT_THAT(rowsOf(file, kWeight), testing::StartsWith("error: " + message));
  EXPECT_THAT(rowsOf(unplaced, {"rsID"}), testing::HasSubstr("gives only chrom, pos, id, effect_"));
}

} // namespace
} // namespace wavegate::values::test
