#include "test/unit/values/helpers.h"

#include <gmock/gmock.h>

namespace wavegate::values::test {
namespace {

const Type kColumn = array(signedInt(32), kN);
const Type kMatrix = array(array(signedInt(32), kM), kN);
const Type kPatient = structure({"age", "is_ill", "hue"}, {unsignedInt(8), boolean(), colour()});
const Type kPatients = array(kPatient, kN);

void expectTablesGive(const Type &type, const char *json,
                      std::initializer_list<const char *> files) {
  for (const char *file : files)
    EXPECT_EQ(outcome(file, type), json) << file;
}

void expectTableErrors(const Type &type,
                       std::initializer_list<std::pair<const char *, const char *>> cases) {
  for (const auto &[file, start] : cases)
    EXPECT_THAT(outcome(file, type), testing::StartsWith(std::string("error: in") + start)) << file;
}

TEST(Table, OfNumbersReadsAlikeAsEachProgramSavesIt) {
  expectTablesGive(kColumn, "[120,-7,0]",
                   {"120\n-7\n0",
                    "120,-7,0\n",
                    "120;-7;0",
                    "120\t-7\t0\r\n",
                    "120, -7, 0\n",
                    "\xef\xbb\xbfprice\r\n120\r\n-7\r\n0\r\n\r\n",
                    "pr\xe9is\r120\r-7\r0\r",
                    "# measured\n\n 120 \n-7\t\n+0\n",
                    "\"120\"\n\"-7\"\n\"0x0\"\n",
                    "120.0\n-7.00\n0.0\n",
                    "sep=;\nx;\n120,00;\n-7,0;\n0;\n;\n",
                    ",0\n0,120\n1,-7\n2,0\n",
                    "\"\",\"x\"\n\"1\",120\n\"2\",-7\n\"3\",0\n",
                    "Report of May\n\nalice\n120\n-7\n0\n",
                    "price\r\r\n120\r\r\n-7\r\r\n0\r\r\n",
                    " 120  -7 0\n",
                    "1.20e+02\n-7.000000000000000000e+00\n0.0e+00\n",
                    "\"x\"\n\"1\" 120\n\"2\" -7\n\"3\" 0\n",
                    ",Unnamed: 0,x\n0,0,120\n1,1,-7\n2,2,0\n",
                    ",0,1,2\n0,120,-7,0\n",
                    "unit price\n120\n-7\n0\n \n\n",
                    "id,Alice,note\n#1,120,\"x,\ny\"\nb,-7\nc,0,\n"});
  EXPECT_EQ(outcome("1e+05\n-2.5e+07\n", kColumn), "[100000,-25000000]");
  EXPECT_EQ(outcome("7\n", kColumn), "[7]");
  EXPECT_EQ(outcome("1" + std::string(30, '0'), array(unsignedInt(128), kN)),
            "[1" + std::string(30, '0') + "]");
}

TEST(Table, OfNumbersIsRefusedWhereItCouldMeanTwoThings) {
  expectTableErrors(kColumn,
                    {{"5\n\"1,234\"\n", ":2: column 1: the ',' could mark thousands"},
                     {"5\n1.000\n", ":2: column 1: the '.' could mark thousands"},
                     {"5\n1,234\n", ":2: there are 2 columns"},
                     {"x\n1,5\n", ":2: there are 2 columns"},
                     {"a,b\n1,2\n3,4\n", ":2: there are 2 columns"},
                     {"1 234\n", ":1: a ' ' here could mark thousands"},
                     {"12,345\n", ":1: a ',' here could mark thousands"},
                     {"x\n1 234\n2 345\n", ":2: there are 2 columns"},
                     {"\"1,234,567\"\n", ":1: column 1: expected an integer, in plain digits"},
                     {"2.5\n", ":1: column 1: the number has a fraction"},
                     {"1.23457E+11\n", ":1: column 1: the number has an exponent"},
                     {"1e+15\n", ":1: column 1: the number has an exponent"},
                     {"1.25e+01\n", ":1: column 1: the number has a fraction"},
                     {"5e-01\n", ":1: column 1: the number has a fraction"},
                     {"9.007199254740992000e+15\n", ":1: column 1: the number has an exponent"},
                     {"```\n1\n```\n", ":1: remove the Markdown fence"},
                     {"id,bid\n1,500\n", ":2: there are 2 columns"},
                     {"1,000\n", ":1: a ',' here could mark thousands"},
                     {"1.23457e+06\n", ":1: column 1: the number has an exponent"},
                     {"5\n#NV\n7\n", ":2: column 1: the value is missing"},
                     {"Err:502\n6\n", ":1: column 1: the value is missing"},
                     {"<LOD\n6\n", ":1: column 1: expected an integer"},
                     {"\xef\xbc\x95\n6\n", ":1: column 1: expected an integer"},
                     {"id,alice\na,1\n\" Total (all)\",1\n", ":3: this looks like a row of totals"},
                     {"1,2,,\n", ":1: column 3: this empty cell"},
                     {"1,,3\n", ":1: column 2: the value is missing"},
                     {"1\n\"\"\n3\n", ":2: column 1: the value is missing"},
                     {"NA\n2\n", ":1: column 1: the value is missing"},
                     {"1\n#N/A\n3\n", ":2: column 1: the value is missing"},
                     {"#DIV/0!\n3\n", ":1: column 1: the value is missing"},
                     {"1\n####\n3\n", ":2: column 1: the value is missing"},
                     {"1O\n2\n", ":1: column 1: expected an integer"},
                     {"$5\n2\n", ":1: column 1: expected an integer"},
                     {"x\ny\n2\n", ":2: column 1: expected an integer"},
                     {"1\n4294967296\n", ":2: column 1: the value needs 34 bits"},
                     {"id,alice\na,1\nTotal,1\n", ":3: this looks like a row of totals"},
                     {"1\n\"2\n3\n", ":2: a quote is not closed"},
                     {"\"1\"2\n", ":1: a cell goes on after its closing quote"},
                     {"price\n", ": expected a JSON list, or a table"}});
}

TEST(Table, IsAMatrixRowByRow) {
  expectTablesGive(kMatrix, "[[1,2,3],[4,5,6]]",
                   {"1,2,3\n4,5,6\n", "a\tb\tc\n1\t2\t3\n4\t5\t6", ",0,1,2\n0,1,2,3\n1,4,5,6\n",
                    ";a;b;c\nx;1;2;3\ny;4;5;6\n", "1 2 3\n\n4 5 6\n", "V1,V2,V3\n1,2,3\n4,5,6\n",
                    "Unnamed: 0,a,b,c\n0,1,2,3\n1,4,5,6\n",
                    "\"V1\" \"V2\" \"V3\"\n\"1\" 1 2 3\n\"2\" 4 5 6\n",
                    "Report,,\n,,\n1,2,3\n4,5,6\n,,\n", "a,b,c,\n1,2,3,\n4,5,6,\n"});
  expectTableErrors(kMatrix,
                    {{"1,2,3\n4,5\n", ":2: found 2 elements, but line 1 has 3"},
                     {"a,b,c\n1,2,\n4,5,\n", ":2: the row has 2 cells, but the header has 3"},
                     {"1,2,\n3,4,\n", ":1: column 3: this empty cell"},
                     {",2,3\n4,5,6\n", ":1: column 1: the value is missing"}});
}

TEST(Table, OfStructsGoesByItsHeaderOrElseByOrder) {
  expectTablesGive(
      kPatients, R"([{"age":61,"is_ill":true,"hue":"Red"},{"age":7,"is_ill":false,"hue":"Blue"}])",
      {"age,is_ill,hue\n61,true,Red\n7,false,Blue\n", "61,1,Red\n7,0,Blue",
       "# Ward 3\n# hue,age,is_ill\nRed,61,1\nBlue,7,0\n",
       "#is_ill\tage\thue\n1\t61\tRed\n0\t7\tBlue\n",
       "Hue;Is ill;ID;AGE\r\nRed;TRUE;\"M\xfcller; \"\"A\"\"\";61\r\n\r\nBlue;FALSE;;7\r\n",
       "Ward 3\nExported in May\n\tage\tis_ill\thue\n0\t61\tTrue\tRed\n1\t7\tFalse\tBlue\n"});
  EXPECT_EQ(outcome("age,is_ill,hue\n", kPatients), "[]");
  expectTableErrors(
      kPatients,
      {{"age,ill,hue\n61,1,Red\n", ":1: the header has no column \"is_ill\""},
       {"a,b,c\n61,1,Red\n",
        ":1: column 1: expected an integer, in plain digits; if this row is a header"},
       {"age,is_ill,hue,age\n61,1,Red,3\n", ":1: two columns are headed \"age\""},
       {"61,1,Red\nage,is_ill,hue\n7,0,Blue\n", ":2: column 1: expected an integer"},
       {"age,is_ill,hue\n1,061,1,Red\n", ":2: the row has 4 cells, but the header has 3"},
       {"9,61,1,Red\n", ":1: there are 4 columns, but the program takes 3"},
       {"age,is_ill,hue\n61,yes,Red\n", ":2: column 2: expected TRUE, FALSE, 1 or 0"},
       {"age,is_ill,hue\n61,1\n", ":2: column 3: the value is missing"},
       {"age,is_ill,hue\n61,1,Rad\n", ":2: column 3: the enum has no such member"}});
}

TEST(Table, MayHoldTextOneRecordOrSeveralFields) {
  const Type tagged = structure({"tag", "mark"}, {array(character(), kM), character()});
  EXPECT_EQ(outcome("mark,tag\n7,\"a, \"\"b\"\"\"\n", tagged), R"({"tag":"a, \"b\"","mark":"7"})");
  EXPECT_THAT(outcome("tag,mark\na,b\nc,d\n", tagged),
              testing::HasSubstr("one row of values, but there are 2"));
  EXPECT_THAT(outcome("name,x\nabcd,y\n", array(tagged, kN)),
              testing::HasSubstr(":1: this row could be a header or values"));
  const Fields two = {{.name = "x", .type = signedInt(8)}, {.name = "y", .type = boolean()}};
  EXPECT_EQ(outcome("y,x\nFALSE,-3\n", two), R"({"x":-3,"y":false})");
}

TEST(Table, OfWordsNeverLosesAMisspeltFirstValue) {
  const Type hues = array(colour(), kN);
  expectTablesGive(hues, R"(["Red","Blue"])", {"Red\nBlue\n", "Alice\nRed\nBlue\n", "Red,Blue"});
  expectTableErrors(hues, {{"Rad\nBlue\n", ":1: column 1: the enum has no such member"}});
}

TEST(Table, NeverLosesOrShiftsAValue) {
  expectTableErrors(kColumn, {{"10\n\n30\n40\n", ":2: this empty row could be a missing value"},
                              {"\n20\n30\n", ":1: this empty row"},
                              {"price\n \n20\n", ":2: this empty row"},
                              {"id,alice\na,1\n,\nc,3\n", ":3: this empty row"},
                              {"1\n\"\"\n", ":2: column 1: the value is missing"},
                              {"A1001\n1002\n1003\n", ":1: column 1: expected an integer"},
                              {"*\n20\n", ":1: column 1: expected an integer"},
                              {"l0\n20\n30\n", ":1: column 1: expected an integer"},
                              {"about 10\n20\n", ":1: column 1: expected an integer"},
                              {"price\nfive\n6\n", ":2: column 1: expected an integer"},
                              {"a alice b\n1 2\n", ":2: the row has 2 cells"},
                              {"id,alice\nx,five\ny,6\n", ":2: column 2: expected an integer"}});
  expectTableErrors(array(boolean(), kN), {{"yes\n1\n", ":1: column 1: expected TRUE"}});
  expectTableErrors(kMatrix, {{"a,b\n\nx,y\n1,2\n", ":3: column 1: expected an integer"},
                              {"A1001,B1002\n1,2\n", ":1: column 1: expected an integer"},
                              {"\"Report\"\n\"1\",\"2\"\n\"3\"\n", ":3: found 1 element"},
                              {"1,2\n,\n5,6\n", ":2: this empty row"},
                              {"index,a\n0,5\n1,6\n", ":1: the column \"index\" could number"}});
  expectTablesGive(kMatrix, "[[1,2]]", {"Ward 3\nMay\n\na,b\n1,2\n", "Ward 3,\na,b\n1,2\n"});
  for (const char *above : {"61,1", "61,1,", "61", "NA,,", "Red", "Ann,61"})
    EXPECT_THAT(outcome(fmt::format("Ward 3\n{}\nage,is_ill,hue\n7,0,Blue\n", above), kPatients),
                testing::StartsWith("error: in:1: "));
}

TEST(Table, IsRefusedWhereValuesFollowARowOfEmptyCells) {
  expectTableErrors(
      kPatients,
      {{"age,is_ill,hue\n61,1,Red\n,,\n7,0,Blue\n",
        ":3: this empty row could be a missing value or nothing; fill it in, or remove it"},
       {"age;is_ill;hue\r\n;;\r\n7;0;Blue\r\n", ":2: this empty row"},
       {",,\n7,0,Blue\n", ":1: this empty row"},
       {"61,1,Red\n\n\"\",\"\",\"\"\n,,\n7,0,Blue\n", ":3: this empty row"},
       {"61\t1\tRed\n\t\t\n7\t0\tBlue\n", ":2: this empty row"},
       {"# age\tis_ill\thue\n\n\t\t\n7\t0\tBlue\n", ":3: this empty row"}});
  EXPECT_THAT(outcome("1 2\n\"\" \"\"\n5 6\n", kMatrix, {.format = "spaces"}),
              testing::HasSubstr(":2: this empty row"));
  expectTablesGive(kPatients, R"([{"age":7,"is_ill":false,"hue":"Blue"}])",
                   {"age,is_ill,hue\n7,0,Blue\n,,\n\n,,\n",
                    ",,\nWard 3,,\n,,\nage,is_ill,hue\n7,0,Blue\n",
                    "# May\n\t\t\n# Ward 3\n\t\t\nage\tis_ill\thue\n7\t0\tBlue\n\t\t\n"});
}

TEST(Table, OfTextsHasOneOnEachLine) {
  const Type texts = array(array(character(), kM), kN);
  expectTablesGive(texts, R"(["a@x y","b@z w"])",
                   {"a@x y\nb@z w", "id,alice\r\n1,a@x y \r\n2,b@z w\r\n\r\n",
                    "\"a@x y\"\n\"b@z w\"\n", ",mail\n0,a@x y\n1,b@z w\n",
                    "\"x\"\n\"1\" \"a@x y\"\n\"2\" \"b@z w\"\n"});
  expectTableErrors(texts, {{"1b\n\n2d\n", ":2: this empty row"},
                            {"1b\n2c\nNA\n", ":3: column 1: this could be a missing value"},
                            {"email\na@b.c\n", ":1: this row could be a header"},
                            {"alice\nbobby\n", ":1: this row could be a header"},
                            {"# a b\nd@e.f\n", ":1: this line could be a comment"}});
}

TEST(Table, OfTextsNeverGuessesWhetherAWordIsATitle) {
  const Type texts = array(array(character(), kM), kN);
  for (const char *file : {"\"surname\"\n\"Johnson\"\n", "gene1\nBRCA1\n", "alice\nbob42\n",
                           "#name\n12345\n", "1st n\nAnnie\n", "Smith\n"})
    expectTableErrors(texts, {{file, ":1: this row could be a header"}});
  EXPECT_EQ(outcome("alice\nbob42\n", texts, {.header = false}), R"(["alice","bob42"])");
  EXPECT_EQ(outcome("gene1\nBRCA1\n", texts, {.header = true}), R"(["BRCA1"])");
}

TEST(Table, NeverTakesARowForAComment) {
  const Type people = array(structure({"name", "n"}, {array(character(), kM), signedInt(8)}), kN);
  expectTableErrors(people, {{"# Ann,12\nBobby,3\n", ":1: this line could be a comment"},
                             {"# Ann,12\n# May\nBobby,3\n", ":1: this line could be a comment"}});
  expectTablesGive(people, R"([{"name":"Bobby","n":3}])",
                   {"# Ward 3\nBobby,3\n", "# n,name\n3,Bobby\n", "# a,b\nname,n\nBobby,3\n"});
}

TEST(Table, KeepsWhatQuotesHold) {
  const Type notes = array(structure({"note", "n"}, {array(character(), kM), signedInt(8)}), kN);
  expectTablesGive(notes, R"([{"note":"a;\r\n;b\n;\"","n":1}])",
                   {"note,n\n\"a;\r\n;b\n;\"\"\",1\n", "\"a;\r\n;b\n;\"\"\",1"});
  expectTablesGive(notes, R"([{"note":"5\" x","n":1},{"note":"7\" y","n":2}])",
                   {"5\" x\t1\n7\" y\t2\n"});
  expectTableErrors(notes, {{"\"a\nb\",1\n\"c\nd\",x\n", ":3: column 2: expected an integer"},
                            {"\"ab,1\n\"cd,2\n", ":1: a cell goes on after its closing quote"}});
}

TEST(Table, InAWorkbookIsRefusedWithTheRemedy) {
  expectTableErrors(kColumn, {{"PK\x03\x04....[Content_Types].xml", ": this is a spreadsheet"}});
}

TEST(Filling, StandsOnlyAtTheEndOfAText) {
  const auto filled = [](const char *file, const Type &type) -> std::string {
    try {
      return formatJson(encode(document(file), only(type), {}, {}, '$'), only(type), {});
    } catch (const Error &error) {
      return error.what();
    }
  };
  for (const Type &letter : {character(), alphabet("ACGT$")}) {
    EXPECT_EQ(filled("AC$$", array(letter, 4)), R"("AC$$")");
    EXPECT_EQ(filled("ACGT", array(letter, 4)), R"("ACGT")");
    for (const char *file : {"A$C$", R"("A$$C")", R"(["A","$","C","C"])"})
      EXPECT_THAT(filled(file, array(letter, 4)), testing::StartsWith("in: letter 2 is '$'"));
    EXPECT_THAT(filled(R"(["A$","$A"])", array(array(letter, 2), 2)),
                testing::StartsWith("in: $[1]: letter 1"));
  }
  EXPECT_EQ(filled("ACGT", array(alphabet("ACGT"), 4)), R"("ACGT")");
}

TEST(Padding, FillsTextWhichThenSetsNoSize) {
  const Fields text = only(array(alphabet("ACGT$"), kN));
  const auto padded = [&](const char *file, char pad) -> std::string {
    const Document input = document(file, {.pad = pad});
    EXPECT_TRUE(inferSizes(input, text, kSizeNames).empty());
    try {
      return formatJson(encode(input, text, kSizeNames, {{5, 0}}), text, {{5, 0}});
    } catch (const Error &error) {
      return error.what();
    }
  };
  EXPECT_EQ(padded(">a\nacg\n", '$'), "\"ACG$$\"");
  EXPECT_EQ(padded("\"\"", '$'), "\"$$$$$\"");
  EXPECT_EQ(padded("ACGTA", '$'), "\"ACGTA\"");
  EXPECT_EQ(padded("ACGTAC", '$'), "in: found 6 letters, but the program needs 5 (N)");
  EXPECT_EQ(padded(R"(["A", "C"])", '$'), "\"AC$$$\"");
  EXPECT_EQ(padded("ACG", 'c'), "in: cannot pad with 'c': the text holds that letter");
  EXPECT_EQ(padded("ACG", '-'), "in: cannot pad with '-': it is not in the alphabet ACGT$");
}

} // namespace
} // namespace wavegate::values::test
