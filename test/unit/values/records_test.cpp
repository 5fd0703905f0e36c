#include "runtime/values/record_list.h"
#include "test/unit/values/helpers.h"

#include <gmock/gmock.h>

namespace wavegate::values::test {
namespace {

RecordList recordsOf(const std::string &file, const Type &type, const InputOptions &options = {}) {
  RecordList records;
  records.append(document(file, options), only(type));
  return records;
}

TEST(RecordList, TakesALineForARecordOnlyIfItIsAWholeValue) {
  const Type pair = structure({"x"}, {signedInt(8)});
  const std::string lines = "{\"x\":1}\n{\"x\":2}\n";
  EXPECT_EQ(recordsOf(lines, pair).size(), 2);
  EXPECT_EQ(recordsOf(lines, array(pair, kN)).size(), 1);
  EXPECT_EQ(recordsOf("{\"alice\":[]}\n{\"alice\":[]}\n", array(pair, kN)).size(), 2);
}

TEST(RecordList, NeverShiftsAColumnOfRecords) {
  EXPECT_THAT([] { return recordsOf("10\n\n30\n", signedInt(8)); },
              testing::ThrowsMessage<Error>(testing::StartsWith("in:2: this blank line")));
  EXPECT_EQ(recordsOf("10\n\n30\n", signedInt(8), {.format = "jsonl"}).size(), 2);
  EXPECT_EQ(recordsOf("10\n30\n\n", signedInt(8)).size(), 2);
}

TEST(RecordList, AsksWhetherAFirstZeroIsAHeader) {
  const Type number = signedInt(8);
  EXPECT_THAT(
      [&] { return recordsOf("0\n5\n6\n", number); },
      testing::ThrowsMessage<Error>(testing::StartsWith("in:1: this row could be a header")));
  EXPECT_EQ(echo(recordsOf("0\n5\n6\n", number, {.header = true})[0], only(number)), "5");
  EXPECT_EQ(echo(recordsOf("0\n5\n6\n", number, {.header = false})[0], only(number)), "0");
  EXPECT_EQ(recordsOf("0\n", number).size(), 1);
  EXPECT_EQ(recordsOf("5\n0\n", number).size(), 2);
}

TEST(RecordList, DigestChangesWithAnOptionThatChangesAValue) {
  const Type text = array(character(), kN);
  const Type column = array(signedInt(16), kN);
  const Type people = array(structure({"name", "n"}, {array(character(), kM), signedInt(8)}), kN);
  const Type pairs = array(structure({"x", "y"}, {signedInt(8), signedInt(8)}), kN);
  const std::tuple<const char *, Type, InputOptions, InputOptions> cases[] = {
      {"AC", text, {}, {.pad = '$'}},
      {"acgt\n", text, {.format = "text"}, {.format = "fasta"}},
      {"word\n\n", text, {}, {.format = "text"}},
      {"\"word\"", text, {}, {.format = "text"}},
      {"0\n5\n", column, {.header = true}, {.header = false}},
      {"7\n5\n", column, {}, {.header = true}},
      {"alice\nbobby\n", array(text, kM), {.header = true}, {.header = false}},
      {"\"1\"\n\"2\"\n", array(text, kM), {}, {.format = "lines", .header = false}},
      {"# y,x\n1,2\n", pairs, {}, {.header = false}},
      {"# Ann,1\nname,n\nBobby,3\n", people, {}, {.header = false}}};
  for (const auto &[file, type, one, other] : cases)
    EXPECT_NE(recordsOf(file, type, one).digest(), recordsOf(file, type, other).digest()) << file;
  EXPECT_EQ(recordsOf("x\n5\n", column).digest(),
            recordsOf("x\n5\n", column, {.format = "csv", .header = true}).digest());
}

} // namespace
} // namespace wavegate::values::test
