#include "runtime/plan_views/figures.h"
#include "runtime/storage/draft.h"
#include "runtime/storage/preparation.h"
#include "test/unit/plan/scratch_folder.h"
#include "test/unit/storage/refusal.h"

#include <numeric>

namespace wavegate::storage {
namespace {

namespace fs = std::filesystem;
using plan::Party;
using testing::ElementsAre;
using testing::HasSubstr;
using Numbers = std::vector<uint64_t>;

const fs::path kReleased = WAVEGATE_SOURCE_DIR "/test/e2e/stored/version-1";
constexpr uint64_t kRows = 3;
constexpr uint64_t kTableBytes = kRows * sizeof(Block);
constexpr uint64_t kSecretsEach = 2;
constexpr uint64_t kFirstSecret = 0x5ec2e700;

Numbers countFrom(uint64_t first, size_t count) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

void number(std::span<Block> blocks, uint64_t first) {
  for (Block &block : blocks)
    block = {first++, 0};
}

Numbers numbersOf(std::span<const Block> blocks) {
  Numbers numbers;
  for (const Block &block : blocks)
    numbers.push_back(block.low);
  return numbers;
}

class Preparations : public test::InScratchFolder {
protected:
  void SetUp() override {
    InScratchFolder::SetUp();
    setenv("XDG_STATE_HOME", (scratch / "state").c_str(), 1);
    root = scratch / "prepared";
    fs::copy(kReleased, scratch / "released", fs::copy_options::recursive);
  }

  /// Bob's side, whose rows and secrets are numbered.
  void prepare(uint32_t pairs, Party garbler = Party::Alice, uint64_t rowsEach = kRows) const {
    Draft draft(root, Party::Bob);
    plan::savePlan(Preparation::open(scratch / "released", Party::Bob)->loadPlan(),
                   draft.describe({.party = Party::Bob,
                                   .garbler = garbler,
                                   .tableBytes = rowsEach * sizeof(Block),
                                   .pairs = pairs}),
                   "0");
    number(draft.reserve(kSecretsEach), kFirstSecret);
    std::vector<Block> rows(garbler == Party::Alice ? pairs * rowsEach : 0);
    number(rows, 0);
    // Buffers do not end where jobs do.
    for (size_t row = 0; row < rows.size(); row += 2)
      draft.appendTables(std::span(rows).subspan(row, std::min<size_t>(2, rows.size() - row)));
    draft.finish("id", {7, 0});
    draft.keep();
  }

  static std::unique_ptr<Preparation> select(const fs::path &folder, uint32_t first,
                                             uint32_t count) {
    auto preparation = Preparation::open(folder, Party::Bob);
    preparation->select(first, count, kTableBytes);
    return preparation;
  }

  static void spend(const fs::path &folder, uint32_t first, uint32_t count) {
    const auto preparation = select(folder, first, count);
    preparation->claim();
    std::vector<Block> rows(count * kRows);
    preparation->readTables(rows);
    EXPECT_EQ(numbersOf(rows), countFrom(first * kRows, rows.size()));
    EXPECT_EQ(preparation->commonSecret().low, 7U);
    EXPECT_EQ(numbersOf(preparation->secretsOfJobs(kSecretsEach)),
              countFrom(kFirstSecret + first * kSecretsEach, count * kSecretsEach));
  }

  [[nodiscard]] fs::path copyTo(const char *name) const {
    fs::copy(root, scratch / name, fs::copy_options::recursive);
    return scratch / name;
  }

  [[nodiscard]] uint32_t firstPair() const {
    return Preparation::open(root, Party::Bob)->record().firstPair;
  }

  fs::path root;
};

TEST(JobCutter, CutsBuffersWhereJobsEnd) {
  JobCutter cutter(3);
  std::vector<int> rows(7);
  std::vector<std::tuple<size_t, size_t, bool>> pieces;
  for (const size_t length : {2, 0, 7, 1})
    cutter.cut(std::span(rows).first(length), [&](std::span<int> piece, size_t job, bool endsJob) {
      pieces.emplace_back(piece.size(), job, endsJob);
    });
  const auto piece = [](size_t length, size_t job, bool endsJob) {
    return std::tuple(length, job, endsJob);
  };
  EXPECT_THAT(pieces, ElementsAre(piece(2, 0, false), piece(1, 0, true), piece(3, 1, true),
                                  piece(3, 2, true), piece(1, 3, false)));
}

TEST_F(Preparations, OnlyVersion1HasLabelsForAllInputs) {
  EXPECT_TRUE(Preparation::open(scratch / "released", Party::Bob)->record().hasAllInputs);
  prepare(1, Party::Alice);
  EXPECT_FALSE(Preparation::open(root, Party::Bob)->record().hasAllInputs);
}

TEST_F(Preparations, BobHasNoTablesWhenHeGarbles) {
  prepare(1, Party::Bob);
  EXPECT_FALSE(exists(root / "bob/tables"));
  EXPECT_THAT(textOf(root / "bob" / kRecordFile), HasSubstr("\"version\": 2"));
  EXPECT_EQ(Preparation::open(root, Party::Bob)->record().garbler, Party::Bob);
}

TEST_F(Preparations, AreSpentInPartsAndMaySkipPairs) {
  prepare(6);
  spend(root, 0, 2);
  EXPECT_EQ(firstPair(), 2U);
  spend(root, 3, 1);
  EXPECT_EQ(firstPair(), 4U);
  EXPECT_THAT([&] { Draft(root, Party::Bob).keep(); }, refusesWith("has not been used"));
  spend(root, 4, 2);
  EXPECT_FALSE(exists(root / "bob/tables"));
  EXPECT_THAT([&] { return firstPair(); }, refusesWith("already been used"));
}

TEST_F(Preparations, JobsMayHaveNoTables) {
  prepare(2, Party::Alice, 0);
  for (const uint32_t pair : {0, 1}) {
    const auto preparation = Preparation::open(root, Party::Bob);
    EXPECT_EQ(preparation->record().firstPair, pair);
    preparation->select(pair, 1, 0);
    preparation->claim();
  }
}

TEST_F(Preparations, SpentSecretsLeaveTheDisk) {
  prepare(3);
  create_hard_link(root / "bob/secrets", scratch / "alias");
  spend(root, 1, 1);
  EXPECT_EQ(textOf(scratch / "alias"), "");
  const std::string left = textOf(root / "bob/secrets");
  for (uint64_t i = 0; i < 3 * kSecretsEach; ++i) {
    const uint64_t secret = kFirstSecret + i;
    const std::string_view bytes(reinterpret_cast<const char *>(&secret), sizeof secret);
    EXPECT_EQ(left.find(bytes) != std::string::npos, i >= 2 * kSecretsEach) << i;
  }
}

TEST_F(Preparations, ASelectionThatDoesNotFitSpendsNothing) {
  prepare(3);
  EXPECT_THAT([&] { select(root, 0, 4); }, refusesWith("3 pair(s) left"));
  EXPECT_THAT([&] { select(root, UINT32_MAX, 2); }, refusesWith("0 pair(s) left"));
  EXPECT_THAT([&] { Preparation::open(root, Party::Bob)->select(0, 1, 16); },
              refusesWith("do not suit"));
  EXPECT_THAT([&] { return select(root, 0, 1)->secretsOfJobs(3); }, refusesWith("does not suit"));
  spend(root, 0, 3);
}

TEST_F(Preparations, AnEarlierCopyIsRefusedAndTheOriginalGoesOn) {
  prepare(4);
  for (const uint32_t pair : {0, 1, 2, 3}) {
    const fs::path copy = copyTo("copy");
    spend(root, pair, 1);
    EXPECT_THAT([&] { select(copy, pair, 1); }, refusesWith("a copy of one"));
    EXPECT_FALSE(exists(copy / "bob/secrets"));
    remove_all(copy);
  }
}

TEST_F(Preparations, ACopyThatIsAlreadyOpenCannotClaimAnyRange) {
  for (const auto &[first, count] : {std::pair(0, 1), {0, 2}, {1, 1}, {1, 3}, {3, 1}}) {
    prepare(4);
    const auto copy = select(copyTo("copy"), first, count);
    spend(root, 0, 2);
    EXPECT_THAT([&] { copy->claim(); }, refusesWith("a copy of one"));
    spend(root, 2, 2);
    remove_all(scratch / "copy");
    remove_all(scratch / "state");
  }
}

TEST_F(Preparations, ACopyThatWasPartlySpentElsewhereIsRefused) {
  prepare(4);
  const fs::path copy = copyTo("copy");
  spend(copy, 0, 1);
  remove_all(scratch / "state");
  spend(root, 0, 2);
  EXPECT_THAT([&] { select(copy, 1, 1); }, refusesWith("a copy of one"));
}

TEST_F(Preparations, DamageShowsAtTheEndOfItsJob) {
  prepare(3);
  std::string tables = textOf(root / "bob/tables");
  tables[sizeof(Header) + kTableBytes] ^= 1;
  writeFile(root / "bob/tables", tables);
  spend(root, 0, 1);
  EXPECT_THAT([&] { spend(root, 1, 1); }, refusesWith("its checksum is wrong"));
  spend(root, 2, 1);
}

TEST_F(Preparations, AnEditedRecordBringsNoPairBack) {
  prepare(3);
  spend(root, 0, 1);
  Record record = Preparation::open(root, Party::Bob)->record();
  record.firstPair = 0;
  writeFile(root / "bob" / kRecordFile, formatRecord(record));
  EXPECT_THAT([&] { return firstPair(); }, refusesWith("is damaged"));
  record.firstPair = 3;
  writeFile(root / "bob" / kRecordFile, formatRecord(record));
  EXPECT_THAT([&] { return firstPair(); }, refusesWith("impossible"));
}

TEST_F(Preparations, AClaimThatStopsWhileItWritesLosesNoPair) {
  prepare(3);
  fs::create_directory(root / "bob/later");
  EXPECT_THROW(spend(root, 0, 1), Error);
  fs::remove(root / "bob/later");
  fs::copy_file(root / "bob/secrets", root / "bob/later");
  EXPECT_EQ(firstPair(), 0);
  EXPECT_FALSE(fs::exists(root / "bob/later"));
  spend(root, 0, 1);
  spend(root, 1, 2);
}

TEST_F(Preparations, WhatACrashLeftIsErasedAndAUsersFileIsNot) {
  for (const char *leftover : {"wavegate.partial", "secrets.12.0.partial"}) {
    prepare(2);
    create_hard_link(root / "bob/secrets", scratch / leftover);
    fs::rename(root / "bob/secrets", root / "bob" / leftover);
    EXPECT_THAT([&] { return firstPair(); }, refusesWith("no finished preparation"));
    Draft(root, Party::Bob).keep();
    EXPECT_TRUE(fs::is_empty(root / "bob"));
    EXPECT_EQ(textOf(scratch / leftover), "");
  }
  writeFile(root / "bob/notes.partial", "mine");
  EXPECT_THAT([&] { prepare(1); }, refusesWith("other files; move them"));
  EXPECT_EQ(textOf(root / "bob/notes.partial"), "mine");
}

} // namespace
} // namespace wavegate::storage
