#include "tools/wavegate/output_file.h"

#include "runtime/support/files.h"
#include "tools/wavegate/console.h"
#include "tools/wavegate/interruption.h"

namespace wavegate::command {

OutputFile::OutputFile(std::filesystem::path path, OutputKind kind)
    : path_(std::move(path)), kind_(std::move(kind)) {
  if (path_ != "-")
    requireReplaceable(path_, kind_);
}

void OutputFile::write(std::string_view text) const {
  if (path_ == "-")
    return printResult(text);
  requireReplaceable(path_, kind_);
  // The wait for the reader of a pipe must stay open to Ctrl-C.
  std::optional<DeferredStop> stop;
  if (std::error_code absent; !is_other(path_, absent))
    stop.emplace(DeferredStop::Work::Finishes);
  writeFile(path_, text);
}

} // namespace wavegate::command
