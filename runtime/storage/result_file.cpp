#include "runtime/storage/result_file.h"

#include "runtime/crypto/constant_time.h"
#include "runtime/crypto/random.h"
#include "runtime/support/error.h"
#include "runtime/support/files.h"
#include "runtime/support/option_names.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <fstream>

namespace wavegate::storage {

Standing Standing::fresh() {
  Standing standing;
  crypto::fillRandom(as_writable_bytes(std::span(standing.token)));
  crypto::makePublic(standing.token);
  return standing;
}

uint64_t ResultFile::openAndLock() {
  if (std::error_code absent; is_other(path_, absent))
    fail(Fault::Usage, "{} is not a regular file; leave {} out to write to standard output",
         path_.string(), option("output"));
  file_ = Descriptor(::open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  struct stat status{};
  // Some network file systems have no locks.
  if (file_ && flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    fail(Fault::Usage, "another run is writing to {}", path_.string());
  if (!file_ || fstat(file_.get(), &status) != 0)
    refuseToWrite(path_, errno);
  return status.st_size;
}

Standing ResultFile::open(const std::string &digest) {
  digest_ = digest;
  const uint64_t size = openAndLock();
  if (size != 0 && !resumes_)
    fail(Fault::Usage, "{} exists; give {} to go on with its batch, or another name",
         path_.string(), option("resume", "true"));
  if (size != 0 && !exists(checkpointPath_))
    fail(Fault::Input, "{} cannot be resumed: its checkpoint {} is missing", path_.string(),
         checkpointPath_.string());
  std::optional<Checkpoint> saved =
      exists(checkpointPath_) ? std::optional(Checkpoint::read(checkpointPath_)) : std::nullopt;
  // Once they have met, the peer may have results of this batch even if this side has none.
  if (!saved || !resumes_ || (size == 0 && saved->peer == Token())) {
    token_ = Standing::fresh().token;
    writeCheckpoint({});
    return {.token = token_, .isKept = true};
  }
  // A checkpoint of version 1 may lack the part that covers imported circuits.
  if (saved->digest != digest_ && !digest_.starts_with(saved->digest + '+'))
    fail(Fault::Input,
         "{} is of a batch with another program, role, constant or input; to start anew, remove it "
         "and {}",
         path_.string(), checkpointPath_.string());
  if (saved->format != format_)
    fail(Fault::Usage, "{} was begun with another {}", path_.string(), option("format"));
  std::vector<Pair> done = readResults(*saved);
  // This completes the digest, and a list that was missing or cut short.
  saved->digest = digest_;
  saved->write(checkpointPath_);
  if (length_ < size && ftruncate(file_.get(), length_) != 0)
    refuseToWrite(path_, errno);
  token_ = saved->token;
  hasMet_ = !done.empty();
  return {token_, hasMet_ ? saved->peer : Token(), std::move(done), true};
}

std::vector<Pair> ResultFile::readResults(Checkpoint &saved) {
  std::vector<Pair> done;
  const bool isListed = saved.checksums.has_value();
  std::vector<uint64_t> &checksums = isListed ? *saved.checksums : saved.checksums.emplace();
  std::ranges::sort(checksums);
  std::ifstream file(path_, std::ios::binary);
  size_t number = 1;
  std::string line;
  for (; std::getline(file, line) && !file.eof(); ++number) {
    length_ += line.size() + 1;
    if (line.ends_with('\r'))
      line.pop_back();
    if (line.find_first_not_of(" \t") == std::string::npos)
      continue;
    const std::optional<Pair> pair = pairOf(format_, line);
    if ((!pair && (number > 1 || !isHeader(format_, line))) ||
        (isListed && !std::ranges::binary_search(checksums, checksumOf(line))))
      refuseLine(number);
    if (pair)
      done.push_back(*pair);
    if (!isListed)
      checksums.push_back(checksumOf(line));
  }
  if (!file.eof())
    fail(Fault::Input, "cannot read {}: {}", path_.string(), std::strerror(errno));
  // What is left would be removed, as half a line.
  if (line.find('\r') != std::string::npos)
    fail(Fault::Input, "{}:{}: lines end in CR here; save the file with LF or CRLF to resume",
         path_.string(), number);
  // A power cut can leave zeros where the rest was to be.
  line.resize(line.find_last_not_of(std::string_view(" \t\0", 3)) + 1);
  if (!couldStartLine(format_, line))
    refuseLine(number);
  return done;
}

void ResultFile::refuseLine(size_t number) const {
  fail(Fault::Input,
       "{}:{}: this line is not a result of the batch, or was changed; remove it to resume, or "
       "give {} another name",
       path_.string(), number, option("output"));
}

void ResultFile::meet(const Token &peer) {
  if (std::exchange(hasMet_, true))
    return;
  // A header alone is written again, with its checksum.
  if (std::exchange(length_, 0) != 0 && ftruncate(file_.get(), 0) != 0)
    refuseToWrite(path_, errno);
  writeCheckpoint(peer);
}

void ResultFile::writeCheckpoint(const Token &peer) const {
  Checkpoint{digest_, format_, token_, peer, std::vector<uint64_t>()}.write(checkpointPath_);
}

void ResultFile::appendLines(std::string_view lines) {
  const std::string_view text = length_ == 0 ? lines : withoutHeader(format_, lines);
  // First, so that no crash leaves a line that the checkpoint does not know.
  appendChecksums(checkpointPath_, text);
  if (!writeAll(file_.get(), text) || fdatasync(file_.get()) != 0) {
    const int cause = errno;
    std::ignore = ftruncate(file_.get(), length_);
    refuseToWrite(path_, cause);
  }
  length_ += text.size();
}

} // namespace wavegate::storage
