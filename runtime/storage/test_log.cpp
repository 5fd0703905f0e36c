#include "runtime/storage/test_log.h"

#include "runtime/support/error.h"
#include "runtime/support/files.h"
#include "runtime/support/option_names.h"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/file.h>
#include <sys/stat.h>

namespace wavegate::storage {
namespace {

/// A test that closes removes its file before it lets go of the lock.
bool wasLeftOpen(const std::filesystem::path &test) {
  const Descriptor file(::open(test.c_str(), O_RDONLY | O_CLOEXEC));
  if (file && flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return false;
  return access(test.c_str(), F_OK) == 0;
}

} // namespace

TestLog::TestLog(const std::string &peer, uint32_t tolerated)
    : folder_(std::filesystem::path("tests-1") / peer, "the tests of active security"),
      tolerated_(tolerated) {
  if (access(folder_.path().c_str(), R_OK | W_OK) != 0)
    folder_.refuseAt(folder_.path());
  failuresAtStart_ = countFailures();
}

/// Fails if they are too many.
size_t TestLog::countFailures() const {
  size_t count = 0;
  for (const auto &entry : std::filesystem::directory_iterator(folder_.path()))
    count += !entry.path().filename().string().starts_with('.') && wasLeftOpen(entry.path());
  if (count > tolerated_)
    fail(Fault::Test,
         "tests of active security with this peer failed or were left open, {} in all, as {} "
         "records; "
         "each may have given a cheat one bit of this side's input, and so may the next. To go on "
         "all the same, give {}",
         count, folder_.path().string(), option("failed_tests", std::to_string(count)));
  return count;
}

bool TestLog::takeTurn(plan::Party party) {
  const std::filesystem::path path = folder_.path() / fmt::format(".{}", plan::keyOf(party));
  turn_ = Descriptor(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (turn_ && flock(turn_.get(), LOCK_EX | LOCK_NB) == 0)
    return true;
  if (errno != EWOULDBLOCK)
    folder_.refuseAt(path);
  return false;
}

void TestLog::allowRepeat(bool records) {
  if (failuresAtStart_ >= tolerated_)
    fail(Fault::Test,
         "the peer asks again for results that have passed their test, and a cheat could so bring "
         "new inputs; this counts as a test left open. To go on all the same, give {}",
         option("failed_tests", std::to_string(failuresAtStart_ + 1)));
  if (records)
    open();
  lock_ = Descriptor();
}

void TestLog::open() {
  std::ignore = countFailures();
  // Under a hidden name, no other run counts it before it is locked.
  std::string hidden =
      folder_.path() / fmt::format(".{:%FT%H-%M-%SZ}.XXXXXX", fmt::gmtime(std::time(nullptr)));
  lock_ = Descriptor(mkostemp(hidden.data(), O_CLOEXEC));
  if (!lock_ || flock(lock_.get(), LOCK_EX) != 0 || fsync(lock_.get()) != 0)
    folder_.refuseAt(hidden);
  open_ = folder_.path() / std::filesystem::path(hidden).filename().string().substr(1);
  if (rename(hidden.c_str(), open_.c_str()) != 0)
    folder_.refuseAt(open_);
  syncFolder(folder_.path());
}

void TestLog::close() {
  if (unlink(open_.c_str()) != 0 && errno != ENOENT)
    folder_.refuseAt(open_);
  syncFolder(folder_.path());
  lock_ = Descriptor();
  turn_ = Descriptor();
}

} // namespace wavegate::storage
