#include "runtime/support/own_output.h"

#include "runtime/support/blake2b.h"
#include "runtime/support/error.h"
#include "runtime/support/files.h"

namespace wavegate {
namespace {

/// No output is larger.
constexpr size_t kMaxOutputBytes = size_t{2} << 30;
constexpr size_t kSealBits = 64;

size_t endOfLine(std::string_view text, size_t line) {
  size_t end = text.find('\n');
  for (; line > 1 && end != std::string_view::npos; --line)
    end = text.find('\n', end + 1);
  return std::min(end, text.size());
}

/// It starts with a space, for readers that split a line at nothing else.
std::string sealOf(const OutputKind &kind, std::string_view before, std::string_view after) {
  const auto hash = Blake2b<16>().add(std::string_view(kind.name)).add(before).add(after).finish();
  std::string seal = " ";
  for (size_t bit = 0; bit < kSealBits; ++bit)
    seal += (hash[bit / 8] >> bit % 8 & 1) != 0 ? '\t' : ' ';
  return seal;
}

bool isSealed(std::string_view text, const OutputKind &kind) {
  const size_t end = endOfLine(text, kind.sealedLine);
  const size_t start = end - std::min(end, kSealBits + 1);
  const std::string_view seal = text.substr(start, end - start);
  // The file may be a key or an input, so a text with no seal is not hashed.
  return !seal.empty() && seal.find_first_not_of(" \t") == std::string_view::npos &&
         seal == sealOf(kind, text.substr(0, start), text.substr(end));
}

bool holdsOwnOutput(const std::filesystem::path &path, const OutputKind &kind) try {
  const SecretText text = readSecretFile(absolute(path), kMaxOutputBytes);
  return text.expose().empty() || isSealed(text.expose(), kind);
} catch (const Error &) {
  return false;
}

} // namespace

std::string sealed(std::string text, const OutputKind &kind) {
  const std::string_view whole = text;
  const size_t end = endOfLine(whole, kind.sealedLine);
  text.insert(end, sealOf(kind, whole.substr(0, end), whole.substr(end)));
  return text;
}

void requireReplaceable(const std::filesystem::path &path, const OutputKind &kind) {
  std::error_code unknown;
  if (is_block_file(path, unknown) ||
      (is_regular_file(path, unknown) && !holdsOwnOutput(path, kind)))
    fail(Fault::Usage,
         "cannot write {}: it exists, and is not {} as Wavegate wrote it; give another name, or "
         "remove it",
         path.string(), kind.name);
}

} // namespace wavegate
