#include "runtime/storage/result_file.h"
#include "test/unit/plan/scratch_folder.h"
#include "test/unit/storage/refusal.h"

namespace wavegate::storage {
namespace {

using values::Value;
using Kind = Value::Kind;

std::vector<Result> resultFor(uint32_t record, const Value &output = {Kind::Integer, "5"}) {
  return {{{0, record}, {}, {std::nullopt, output}}};
}

TEST(Lines, GiveEachMemberAColumnAndKeepListsAsJson) {
  const Value inner{Kind::Object, "", "in", {{Kind::Boolean, "true", "ok"}}};
  const Value list{Kind::List, "", "list", {{Kind::Integer, "1"}, {Kind::Text, "a"}}};
  std::vector<Result> results =
      resultFor(1, {Kind::Object, "", "", {{Kind::Integer, "-3", "n"}, inner, list}});
  results[0].names.bob = "r\"2";
  EXPECT_EQ(formatLines(Format::Tsv, results),
            "alice_record\tbob_record\tbob_name\tbob.n\tbob.in.ok\tbob.list\n"
            "1\t2\t\"r\"\"2\"\t-3\ttrue\t\"[1,\"\"a\"\"]\"\n");
  EXPECT_EQ(formatLines(Format::JsonLines, results),
            R"({"records": {"alice": 1, "bob": 2}, "names": {"bob": "r\"2"}, )"
            R"("outputs": {"bob": {"n":-3,"in":{"ok":true},"list":[1,"a"]}}})"
            "\n");
}

TEST(Lines, KeepTextOnOneLineAndSafeFromSpreadsheets) {
  for (const auto &[text, cell] : {std::pair<std::string, std::string>("ACGT", "ACGT"),
                                   {"=1+1", "'=1+1"},
                                   {"SEPT2", "'SEPT2"},
                                   {"true", "'true"},
                                   {"a\nb", R"("'""a\nb""")"}})
    EXPECT_EQ(
        withoutHeader(Format::Tsv, formatLines(Format::Tsv, resultFor(0, {Kind::Text, text}))),
        "1\t1\t" + cell + "\n");
}

TEST(Lines, HaveTheSameColumnsWhateverIsMissing) {
  const Value point{
      .kind = Kind::Object, .parts = {{Kind::Decimal, "-0.50", "x"}}, .mayVary = true};
  for (const auto &[value, cell] :
       {std::pair<Value, std::string>({.kind = Kind::Null, .mayVary = true}, "NA"),
        {{.kind = Kind::Text, .text = "NA", .mayVary = true}, "'NA"},
        {{Kind::Float, "-inf"}, "-inf"},
        {point, R"("{""x"":-0.50}")"}})
    EXPECT_EQ(formatLines(Format::Tsv, resultFor(0, value)),
              "alice_record\tbob_record\tbob\n1\t1\t" + cell + "\n");
}

class ResultFiles : public test::InScratchFolder {
protected:
  [[nodiscard]] std::filesystem::path path() const { return scratch / "results"; }

  /// Writes two results, and returns the token.
  [[nodiscard]] Token begin(Format format) const {
    ResultFile file(path(), format, false);
    const Token token = file.open("digest").token;
    file.meet({9});
    file.append(resultFor(0));
    file.append(resultFor(4));
    return token;
  }

  [[nodiscard]] Standing resume(const std::string &digest,
                                Format format = Format::JsonLines) const {
    return ResultFile(path(), format, true).open(digest);
  }
};

TEST_F(ResultFiles, ResumeAfterTheLastWholeLine) {
  const Token token = begin(Format::Tsv);
  const std::string whole = "alice_record\tbob_record\tbob\n1\t1\t5\n1\t5\t5\n";
  EXPECT_EQ(textOf(path()), whole);
  resize_file(path(), whole.size() - 2);
  ResultFile file(path(), Format::Tsv, true);
  const Standing standing = file.open("digest");
  EXPECT_EQ(standing.token, token);
  EXPECT_EQ(standing.peerToken, Token{9});
  ASSERT_EQ(standing.done.size(), 1U);
  EXPECT_EQ(standing.done[0].bob, 0U);
  file.meet({9});
  file.append(resultFor(4));
  EXPECT_EQ(textOf(path()), whole);
}

TEST_F(ResultFiles, RefuseAnotherBatchAndChangeNothing) {
  std::ignore = begin(Format::JsonLines);
  const std::string whole = textOf(path());
  EXPECT_THAT([&] { return begin(Format::JsonLines); }, refusesWith("exists"));
  EXPECT_THAT([&] { return resume("other"); }, refusesWith("another program"));
  EXPECT_THAT([&] { return resume("digest", Format::Tsv); }, refusesWith("begun with another"));
  EXPECT_EQ(textOf(path()), whole);
  writeFile(path(), whole + formatLines(Format::JsonLines, resultFor(2)));
  EXPECT_THAT([&] { return resume("digest"); }, refusesWith(":3: this line is not a result"));
}

TEST_F(ResultFiles, ACheckpointLearnsTheDigestOfImportedCircuits) {
  std::ignore = begin(Format::JsonLines);
  EXPECT_EQ(resume("digest+circuits").done.size(), 2U);
  EXPECT_THAT([&] { return resume("digest+others"); }, refusesWith("another program"));
}

} // namespace
} // namespace wavegate::storage
