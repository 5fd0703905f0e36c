#include "compiler/bundled.h"

#include "compiler/frontend/frontend.h"
#include "runtime/support/error.h"
#include "runtime/support/files.h"

#include <llvm/ADT/StringRef.h>

#include <map>

namespace wavegate::compiler {
namespace {

namespace fs = std::filesystem;

std::map<std::string, fs::path> bundledFiles(const fs::path &library) {
  std::map<std::string, fs::path> files;
  std::error_code noFolder;
  for (const fs::path &file : fs::directory_iterator(library / "examples", noFolder))
    if (file.extension() == ".sfdl")
      files[file.stem()] = file;
  return files;
}

std::string firstSentenceOf(llvm::StringRef source) {
  std::string comment;
  for (; source.consume_front("//"); source = source.split('\n').second)
    comment += source.split('\n').first.str();
  return llvm::StringRef(comment + ' ').split(". ").first.trim().str() + '.';
}

} // namespace

std::optional<fs::path> findBundled(const fs::path &library, const fs::path &name) {
  std::error_code unknown;
  if (exists(is_directory(name, unknown) ? name / "plan.json" : name, unknown))
    return std::nullopt;
  const std::map<std::string, fs::path> files = bundledFiles(library);
  const auto found = files.find(name);
  return found == files.end() ? std::nullopt : std::optional(found->second);
}

std::string describeBundled(const fs::path &library) {
  std::string lines;
  for (const auto &[name, file] : bundledFiles(library))
    lines += fmt::format("{:24}{}\n", name + ' ',
                         firstSentenceOf(readFile(file, frontend::kMaxSourceBytes)));
  return lines;
}

std::string sourceOfBundled(const fs::path &library, const std::string &name) {
  const std::map<std::string, fs::path> files = bundledFiles(library);
  if (!files.contains(name))
    fail(Fault::Usage, "no bundled program is named '{}'; see 'wavegate list'", name);
  return readFile(files.at(name), frontend::kMaxSourceBytes);
}

} // namespace wavegate::compiler
