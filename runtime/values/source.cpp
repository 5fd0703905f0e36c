#include "runtime/values/source.h"

#include "runtime/support/error.h"
#include "runtime/support/files.h"
#include "runtime/values/input_limits.h"
#include "runtime/values/unpack.h"

namespace wavegate::values {

Source::Source(SecretText bytes, std::string documentName, InputOptions documentOptions)
    : name(std::move(documentName)), options(std::move(documentOptions)),
      unpacked(unpack(std::move(bytes), name)), json(JsonTree::parse(text(), name)) {}

Source::Source(const Source &whole, std::string_view part, size_t line)
    : name(whole.name), place(fmt::format("{}:{}", name, line)), firstLine(line),
      options{.pad = whole.options.pad}, unpacked(part), json(JsonTree::parse(text(), name, line)) {
}

void refuseRecordOption(const Source &source) {
  if (source.options.record)
    fail(Fault::Input, "{}: --record applies only to a sequence in a FASTA or FASTQ file",
         source.name);
}

std::optional<char> Document::pad() const { return source_ ? source_->options.pad : std::nullopt; }

Document Document::load(const std::filesystem::path &path, InputOptions options) {
  return Document(std::make_shared<Source>(readSecretFile(path, kMaxFileBytes),
                                           path == "-" ? "standard input" : path.string(),
                                           std::move(options)));
}

Document Document::fromBytes(std::string_view bytes, std::string name, InputOptions options) {
  return Document(std::make_shared<Source>(SecretText(bytes), std::move(name), std::move(options)));
}

} // namespace wavegate::values
