#include "runtime/formats/text_files.h"

#include "runtime/support/encoding.h"
#include "runtime/support/error.h"
#include "runtime/support/files.h"

#include <cstdio>
#include <memory>

namespace wavegate::formats {

NamedText readText(const std::filesystem::path &path, size_t limit) {
  // Opening a pipe could wait for ever, and readFile() takes "-" for standard input.
  if (std::error_code ignored; is_other(status(path, ignored)))
    fail(Fault::Input, "cannot read {}: it is not a regular file", path.string());
  return {path.string(), decodeText(readFile(path == "-" ? "./-" : path, limit))};
}

NamedText readStart(const std::filesystem::path &path) {
  if (std::error_code ignored; !is_regular_file(path, ignored))
    return {path.string(), ""};
  std::string start(1 << 16, '\0');
  const std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  start.resize(file ? std::fread(start.data(), 1, start.size(), file.get()) : 0);
  return {path.string(), decodeText(std::move(start))};
}

} // namespace wavegate::formats
