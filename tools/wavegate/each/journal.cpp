#include "tools/wavegate/each/journal.h"

#include "runtime/crypto/constant_time.h"
#include "runtime/crypto/random.h"
#include "runtime/plan/files/plan_files.h"
#include "runtime/support/files.h"
#include "runtime/support/hex.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <fstream>

namespace wavegate::each {
Standing Standing::fresh() {
  Standing standing;
  crypto::fillRandom(as_writable_bytes(std::span(standing.token)));
  crypto::makePublic(standing.token);
  return standing;
}

std::string digestOf(driver::Source &source, std::span<const Records *const> records) {
  std::string text = source.digest().empty() ? plan::digest(*source.compile(source.givenSizes()))
                                             : source.digest();
  text += '\n' + driver::formatValues(source.givenSizes().values());
  for (const Records *each : records)
    text += fmt::format("\n{} {}", plan::keyOf(each->party()), each->list().digest());
  return sha256(as_bytes(std::span(text)));
}

Journal::Journal(std::filesystem::path path, Format format, std::string digest, Mode mode)
    : path_(std::move(path)), checkpointPath_(path_.string() + ".batch"), format_(format),
      digest_(std::move(digest)), standing_(Standing::fresh()) {
  standing_.isKept = true;
  if (std::error_code absent; is_other(path_, absent))
    fail(Fault::Usage, "{} is not a regular file; leave -o out to write to standard output",
         path_.string());
  file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  struct stat status{};
  // Some network file systems have no locks.
  if (file_ && flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    fail(Fault::Usage, "another run is writing to {}", path_.string());
  if (!file_ || fstat(file_.get(), &status) != 0)
    refuseToWrite(path_, errno);
  if (status.st_size != 0 && mode == Mode::Starts)
    fail(Fault::Usage, "{} exists; give --resume to go on with its batch, or another name",
         path_.string());
  if (status.st_size != 0 && !exists(checkpointPath_))
    fail(Fault::Input, "{} cannot be resumed: its checkpoint {} is missing", path_.string(),
         checkpointPath_.string());
  std::optional<Checkpoint> saved =
      exists(checkpointPath_) ? std::optional(Checkpoint::read(checkpointPath_)) : std::nullopt;
  // Once they have met, the peer may have results of this batch even if this side has none.
  if (!saved || mode == Mode::Starts || (status.st_size == 0 && saved->peer == protocol::Token())) {
    writeCheckpoint({});
    return;
  }
  if (saved->digest != digest_)
    fail(Fault::Input,
         "{} is of a batch with another program, role, constant or input; to start anew, remove it "
         "and {}",
         path_.string(), checkpointPath_.string());
  if (saved->format != format_)
    fail(Fault::Usage, "{} was begun with another --format", path_.string());
  readResults(*saved);
  // This completes a list that was missing or cut short.
  saved->write(checkpointPath_);
  if (std::cmp_less(length_, status.st_size) && ftruncate(file_.get(), length_) != 0)
    refuseToWrite(path_, errno);
  standing_.token = saved->token;
  if (!standing_.done.empty())
    standing_.peerToken = saved->peer;
}

void Journal::readResults(Checkpoint &saved) {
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
      standing_.done.push_back(*pair);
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
}

void Journal::refuseLine(size_t number) const {
  fail(Fault::Input,
       "{}:{}: this line is not a result of the batch, or was changed; remove it to resume, or "
       "give -o another name",
       path_.string(), number);
}

void Journal::meet(const protocol::Token &peer) {
  if (!standing_.done.empty() || std::exchange(hasMet_, true))
    return;
  // A header alone is written again, with its checksum.
  if (length_ != 0 && ftruncate(file_.get(), length_ = 0) != 0)
    refuseToWrite(path_, errno);
  writeCheckpoint(peer);
}

void Journal::writeCheckpoint(const protocol::Token &peer) {
  Checkpoint{digest_, format_, standing_.token, peer, std::vector<uint64_t>()}.write(
      checkpointPath_);
}

void Journal::append(std::string_view lines) {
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

} // namespace wavegate::each
