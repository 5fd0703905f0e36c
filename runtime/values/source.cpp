#include "runtime/values/source.h"

#include "runtime/support/error.h"
#include "runtime/support/files.h"
#include "runtime/values/input_limits.h"
#include "runtime/values/unpack.h"

namespace wavegate::values {

Source::Source(std::string bytes, std::string documentName, InputOptions documentOptions)
    : name(std::move(documentName)), options(std::move(documentOptions)),
      text(unpack(std::move(bytes), name)), json(JsonTree::parse(text, name)) {}

Source::~Source() { sodium_memzero(text.data(), text.size()); }

void refuseRecordOption(const Source &source) {
  if (source.options.record)
    fail(Fault::Input, "{}: --record applies only to a sequence in a FASTA or FASTQ file",
         source.name);
}

Document Document::load(const std::filesystem::path &path, InputOptions options) {
  return fromBytes(readFile(path, kMaxFileBytes), path == "-" ? "standard input" : path.string(),
                   std::move(options));
}

Document Document::fromBytes(std::string bytes, std::string name, InputOptions options) {
  Document document;
  document.source_ =
      std::make_shared<Source>(std::move(bytes), std::move(name), std::move(options));
  return document;
}

} // namespace wavegate::values
