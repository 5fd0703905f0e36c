#include "runtime/storage/checkpoint.h"

#include "runtime/support/descriptor.h"
#include "runtime/support/error.h"
#include "runtime/support/files.h"
#include "runtime/support/hex.h"
#include "runtime/support/option_names.h"

#include <fcntl.h>
#include <xxhash.h>

#include <sstream>

namespace wavegate::storage {
namespace {

constexpr std::string_view kCheckpointName = "wavegate-batch";
constexpr int kCheckpointVersion = 1;
constexpr std::string_view kChecksumsTitle = "results";
/// Room for the checksums of protocol::kMaxPairs, several times over.
constexpr size_t kMaxCheckpointBytes = size_t{1} << 30;

std::string formatToken(const Token &token) { return hexOf(as_bytes(std::span(token))); }

std::string formatChecksum(uint64_t checksum) { return fmt::format("{:016x}\n", checksum); }

bool readField(std::istream &text, std::string_view name, std::string &value) {
  std::string found;
  return text >> found >> value && found == name;
}

bool readToken(std::istream &text, std::string_view name, Token &token) {
  std::string digits;
  size_t length = 0;
  return readField(text, name, digits) &&
         sodium_hex2bin(token.data(), token.size(), digits.data(), digits.size(), nullptr, &length,
                        nullptr) == 0 &&
         length == token.size();
}

} // namespace

Checkpoint Checkpoint::read(const std::filesystem::path &path) {
  std::istringstream text(readFile(path, kMaxCheckpointBytes));
  std::string version;
  if (!readField(text, kCheckpointName, version))
    fail(Fault::Input,
         "{} is not a checkpoint, and would be replaced by one; move it, or give {} another name",
         path.string(), option("output"));
  if (version != std::to_string(kCheckpointVersion))
    fail(Fault::Input, "{} has another format version than {}, which this Wavegate reads",
         path.string(), kCheckpointVersion);
  Checkpoint saved;
  std::string format;
  if (!readField(text, "digest", saved.digest) || !readField(text, "format", format) ||
      !readToken(text, "token", saved.token) || !readToken(text, "peer", saved.peer))
    fail(Fault::Input, "the checkpoint {} is damaged", path.string());
  saved.format = format == "tsv" ? Format::Tsv : Format::JsonLines;
  if (std::string title; text >> title) {
    // A crash may have cut the last ones short, but then their lines were never written.
    std::vector<uint64_t> &checksums = saved.checksums.emplace();
    for (uint64_t checksum = 0; text >> std::hex >> checksum;)
      checksums.push_back(checksum);
  }
  return saved;
}

void Checkpoint::write(const std::filesystem::path &path) const {
  std::string text =
      fmt::format("{} {}\ndigest {}\nformat {}\ntoken {}\npeer {}\n{}\n", kCheckpointName,
                  kCheckpointVersion, digest, format == Format::Tsv ? "tsv" : "jsonl",
                  formatToken(token), formatToken(peer), kChecksumsTitle);
  for (const uint64_t checksum : checksums.value())
    text += formatChecksum(checksum);
  // It would confirm a guess at the input, or at a result.
  writeFiles({{path, text, FileContents::Readers::Owner}});
}

uint64_t checksumOf(std::string_view line) { return XXH3_64bits(line.data(), line.size()); }

void appendChecksums(const std::filesystem::path &checkpoint, std::string_view lines) {
  std::string text;
  for (size_t end = 0; (end = lines.find('\n')) != std::string_view::npos;
       lines.remove_prefix(end + 1))
    text += formatChecksum(checksumOf(lines.substr(0, end)));
  const Descriptor file(open(checkpoint.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!file || !writeAll(file.get(), text) || fdatasync(file.get()) != 0)
    refuseToWrite(checkpoint, errno);
}

} // namespace wavegate::storage
