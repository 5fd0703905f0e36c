#include "test/unit/plan/failure.h"
#include "test/unit/plan/scratch_folder.h"

#include <unistd.h>

#include <map>
#include <set>

namespace {

/// What a power cut would have left: each synced folder, with the names that it had then.
std::map<std::filesystem::path, std::set<std::string>> syncedNames;

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names.
extern "C" int __real_fsync(int descriptor);
extern "C" int __wrap_fsync(int descriptor) {
  const auto path = std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", descriptor));
  if (is_directory(path)) {
    syncedNames[path].clear();
    for (const auto &entry : std::filesystem::directory_iterator(path))
      syncedNames[path].insert(entry.path().filename());
  }
  return __real_fsync(descriptor);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace wavegate {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using Files = test::InScratchFolder;

TEST_F(Files, NamesSurviveAPowerCut) {
  ASSERT_TRUE(createFile({scratch / "key", "secret"}));
  EXPECT_THAT(syncedNames[canonical(scratch)], ElementsAre("key"));

  fs::create_directory(scratch / "far");
  fs::create_symlink("far/b", scratch / "link");
  writeFiles({{scratch / "a", "1"}, {scratch / "link", "2"}});
  EXPECT_THAT(syncedNames[canonical(scratch)], ElementsAre("a", "far", "key", "link"));
  EXPECT_THAT(syncedNames[canonical(scratch / "far")], ElementsAre("b"));
  EXPECT_EQ(textOf(scratch / "far/b"), "2");
}

TEST_F(Files, AFolderIsReplacedWholeOrNotAtAll) {
  const fs::path folder = scratch / "out";
  writeFolder(folder, {}, [](const fs::path &fresh) { writeFile(fresh / "a", "1"); });
  const auto failHalfWay = [](const fs::path &fresh) {
    writeFile(fresh / "a", "2");
    throw std::bad_alloc();
  };
  EXPECT_THROW(writeFolder(folder, {"a"}, failHalfWay), std::bad_alloc);
  EXPECT_EQ(textOf(folder / "a"), "1");

  writeFolder(folder, {"a"}, [](const fs::path &fresh) { writeFile(fresh / "b", "3"); });
  EXPECT_THAT(syncedNames[canonical(scratch)], ElementsAre("out"));
  EXPECT_FALSE(exists(folder / "a"));
  EXPECT_EQ(textOf(folder / "b"), "3");
}

TEST_F(Files, LeftOverPartialFilesAreNeitherInTheWayNorRemoved) {
  const std::vector<std::string> names = {fmt::format("out.{}.partial", getpid()),
                                          fmt::format("out.{}.0.partial", getpid()),
                                          fmt::format("out.{}.1.partial", getpid())};
  for (const std::string &name : names)
    writeFile(scratch / name, "old");
  ASSERT_TRUE(createFile({scratch / "out", "first"}));
  writeFile(scratch / "out", "second");
  EXPECT_EQ(textOf(scratch / "out"), "second");
  for (const std::string &name : names)
    EXPECT_EQ(textOf(scratch / name), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch), {}), 4);
}

TEST_F(Files, TheLongestNameIsWritten) {
  writeFile(scratch / std::string(255, 'n'), "text");
  EXPECT_EQ(textOf(scratch / std::string(255, 'n')), "text");
}

TEST_F(Files, APrivateFileStaysPrivate) {
  writeFiles({{scratch / "out", "first", FileContents::Readers::Owner}});
  writeFile(scratch / "out", "second");
  EXPECT_EQ(fs::status(scratch / "out").permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Files, ALoopOfLinksIsRefused) {
  fs::create_symlink("loop", scratch / "loop");
  test::expectFailure([&] { writeFile(scratch / "loop", "text"); }, "cannot write", Fault::Machine);
}

} // namespace
} // namespace wavegate
