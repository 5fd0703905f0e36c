#include "runtime/values/record_list.h"
#include "test/unit/values/helpers.h"

#include <gmock/gmock.h>

#include <set>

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

TEST(RecordList, DigestChangesWithEachOption) {
  const std::vector<InputOptions> choices = {
      {}, {.pad = '$'}, {.format = "csv"}, {.format = "tsv"}, {.header = true}, {.header = false}};
  std::set<std::string> digests;
  for (const InputOptions &options : choices)
    digests.insert(recordsOf("0\n1\n", array(signedInt(8), kN), options).digest());
  EXPECT_EQ(digests.size(), choices.size());
}

} // namespace
} // namespace wavegate::values::test
