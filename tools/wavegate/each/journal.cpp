#include "tools/wavegate/each/journal.h"

#include "runtime/crypto/constant_time.h"
#include "runtime/crypto/random.h"
#include "runtime/formats/plan_files.h"
#include "runtime/support/files.h"
#include "runtime/support/hex.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstring>
#include <fstream>
#include <sstream>

namespace wavegate::each {
namespace {

constexpr std::string_view kCheckpointName = "wavegate-batch";
constexpr int kCheckpointVersion = 1;

std::string formatToken(const protocol::Token &token) { return hexOf(as_bytes(std::span(token))); }

bool readField(std::istream &text, std::string_view name, std::string &value) {
  std::string found;
  return text >> found >> value && found == name;
}

bool readToken(std::istream &text, std::string_view name, protocol::Token &token) {
  std::string digits;
  size_t length = 0;
  return readField(text, name, digits) &&
         sodium_hex2bin(token.data(), token.size(), digits.data(), digits.size(), nullptr, &length,
                        nullptr) == 0 &&
         length == token.size();
}

struct Checkpoint {
  std::string digest;
  Format format = Format::JsonLines;
  protocol::Token token{};
  protocol::Token peer{};
};

Checkpoint readCheckpoint(const std::filesystem::path &path) {
  std::istringstream text(readFile(path, 1 << 20));
  std::string version;
  if (!readField(text, kCheckpointName, version))
    fail(Fault::Input,
         "{} is not a checkpoint, and would be replaced by one; move it, or give -o another name",
         path.string());
  if (version != std::to_string(kCheckpointVersion))
    fail(Fault::Input, "{} has another format version than {}, which this Wavegate reads",
         path.string(), kCheckpointVersion);
  Checkpoint saved;
  std::string format;
  if (!readField(text, "digest", saved.digest) || !readField(text, "format", format) ||
      !readToken(text, "token", saved.token) || !readToken(text, "peer", saved.peer))
    fail(Fault::Input, "the checkpoint {} is damaged", path.string());
  saved.format = format == "tsv" ? Format::Tsv : Format::JsonLines;
  return saved;
}

} // namespace

Standing Standing::fresh() {
  Standing standing;
  crypto::fillRandom(as_writable_bytes(std::span(standing.token)));
  crypto::makePublic(standing.token);
  return standing;
}

std::string digestOf(driver::Source &source, std::span<const Records *const> records) {
  std::string text = source.digest().empty() ? formats::digest(*source.compile(source.givenSizes()))
                                             : source.digest();
  text += '\n' + driver::formatValues(source.givenSizes().values());
  for (const Records *each : records)
    text += fmt::format("\n{} {}", plan::keyOf(each->party()), each->list().digest());
  return sha256(as_bytes(std::span(text)));
}

Journal::Journal(std::filesystem::path path, Format format, std::string digest, Mode mode)
    : path_(std::move(path)), checkpointPath_(path_.string() + ".batch"), format_(format),
      digest_(std::move(digest)), standing_(Standing::fresh()) {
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
  const std::optional<Checkpoint> saved =
      exists(checkpointPath_) ? std::optional(readCheckpoint(checkpointPath_)) : std::nullopt;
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
  readResults();
  if (std::cmp_less(length_, status.st_size) && ftruncate(file_.get(), length_) != 0)
    refuseToWrite(path_, errno);
  standing_.token = saved->token;
  if (!standing_.done.empty())
    standing_.peerToken = saved->peer;
}

void Journal::readResults() {
  std::ifstream file(path_, std::ios::binary);
  size_t number = 1;
  std::string line;
  for (; std::getline(file, line) && !file.eof(); ++number) {
    length_ += line.size() + 1;
    if (line.ends_with('\r'))
      line.pop_back();
    if (const std::optional<Pair> pair = pairOf(format_, line))
      standing_.done.push_back(*pair);
    else if (line.find_first_not_of(" \t") != std::string::npos &&
             (number > 1 || !isHeader(format_, line)))
      fail(Fault::Input, "{}:{}: this line is not a result of the batch; remove it to resume",
           path_.string(), number);
  }
  if (!file.eof())
    fail(Fault::Input, "cannot read {}: {}", path_.string(), std::strerror(errno));
  // What is left would be removed, as half a line.
  if (line.find('\r') != std::string::npos)
    fail(Fault::Input, "{}:{}: lines end in CR here; save the file with LF or CRLF to resume",
         path_.string(), number);
}

void Journal::meet(const protocol::Token &peer) {
  if (standing_.done.empty())
    writeCheckpoint(peer);
}

void Journal::writeCheckpoint(const protocol::Token &peer) {
  const std::string text =
      fmt::format("{} {}\ndigest {}\nformat {}\ntoken {}\npeer {}\n", kCheckpointName,
                  kCheckpointVersion, digest_, format_ == Format::Tsv ? "tsv" : "jsonl",
                  formatToken(standing_.token), formatToken(peer));
  // Its digest would confirm a guess at the input.
  writeFiles({{checkpointPath_, text, FileContents::Readers::Owner}});
  const std::filesystem::path folder = absolute(checkpointPath_).parent_path();
  if (const Descriptor names(open(folder.c_str(), O_RDONLY | O_CLOEXEC)); names)
    fsync(names.get());
}

void Journal::append(std::string_view lines) {
  const std::string_view text = length_ == 0 ? lines : withoutHeader(format_, lines);
  if (!writeAll(file_.get(), text) || fdatasync(file_.get()) != 0) {
    const int cause = errno;
    std::ignore = ftruncate(file_.get(), length_);
    refuseToWrite(path_, cause);
  }
  length_ += text.size();
}

} // namespace wavegate::each
