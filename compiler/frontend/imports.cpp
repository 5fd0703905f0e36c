// Parses a program together with the files that it imports.

#include "compiler/frontend/frontend.h"
#include "compiler/frontend/module.h"
#include "compiler/frontend/out_of_memory.h"
#include "runtime/support/encoding.h"
#include "runtime/support/files.h"

#include <atomic>
#include <map>
#include <set>

namespace wavegate::frontend {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kMaxImportDepth = 64;

/// UTF-8 in which every line ends with a line feed.
std::string normalised(std::string bytes) {
  std::string text = decodeText(std::move(bytes));
  for (size_t i = 0; i < text.size(); ++i)
    if (text[i] == '\r' && text[i + 1] != '\n')
      text[i] = '\n';
  return text;
}

fs::path identityOf(const fs::path &path) {
  std::error_code error;
  const fs::path identity = fs::canonical(path, error);
  return error ? path : identity;
}

class Loader {
public:
  Loader(const ParseOptions &options, Diagnostics &diagnostics)
      : options_(options), diagnostics_(diagnostics), reporter_(diagnostics, options.fairplay) {}

  std::shared_ptr<const Module> load(const fs::path &path, std::string bytes, unsigned depth,
                                     bool isStandard = false) {
    if (bytes.size() > kMaxSourceBytes)
      reporter_.reject({}, messages::kLargeSource, path.string(), kMaxSourceBytes >> 20);
    const std::string text = normalised(std::move(bytes));
    const auto module = std::make_shared<Module>(
        parseModule(diagnostics_.addSource(path.string(), text), text,
                    depth == 0 ? FileKind::Program : FileKind::Library, reporter_));
    module->isStandard = isStandard;
    // Checkpoints and preparations hold a program's digest, which must outlast changes to the
    // library.
    const fs::path firstTokens = fs::path(path).replace_extension(".tokens");
    canonicalText_ += isStandard && fs::exists(firstTokens) ? readFile(firstTokens, kMaxSourceBytes)
                                                            : module->tokens + '\n';
    module->tokens.clear();
    std::shared_ptr<const Module> &known = modules_[identityOf(path)];
    for (Declaration &declaration : module->declarations) {
      if (declaration.kind == Declaration::Kind::Import)
        attempt([&] {
          declaration.module = import(declaration.binding.name, path, depth + 1, isStandard);
        });
      else if (declaration.kind == Declaration::Kind::Circuit)
        attempt([&] { loadCircuit(declaration, path); });
      else if (declaration.kind == Declaration::Kind::Filling)
        setFilling(*declaration.value);
    }
    return known = module;
  }

  std::string takeCanonicalText() { return std::move(canonicalText_); }
  std::vector<fs::path> takeImportedFiles() { return std::move(importedFiles_); }
  [[nodiscard]] std::optional<char> filling() const {
    return filling_ ? std::optional<char>(filling_->number) : std::nullopt;
  }

private:
  void setFilling(const Expr &letter) {
    if (filling_)
      reporter_.error(letter.range, messages::kSecondFilling)
          .note(filling_->range, "the other is here");
    filling_ = letter;
  }

  std::shared_ptr<const Module> import(const Name &name, const fs::path &importer, unsigned depth,
                                       bool isFromStandard) {
    const fs::path path = find(name, importer);
    if (const auto known = modules_.find(identityOf(path)); known != modules_.end()) {
      if (!known->second)
        reporter_.reject(name.range, messages::kImportCycle, name.text);
      return known->second;
    }
    if (depth > kMaxImportDepth)
      reporter_.reject(name.range, messages::kImportsTooDeep, kMaxImportDepth);
    std::string bytes;
    try {
      bytes = readFile(path, kMaxSourceBytes);
    } catch (const Error &error) {
      reporter_.reject(name.range, messages::kImportUnreadable, error.what());
    }
    return load(path, std::move(bytes), depth, isFromStandard || name.text.starts_with("std/"));
  }

  void loadCircuit(Declaration &declaration, const fs::path &importer) {
    const fs::path path = find(declaration.binding.name, importer);
    const Name name = declaration.function->head.name;
    try {
      declaration = {Declaration::Kind::Function,
                     {name},
                     std::nullopt,
                     std::make_shared<const Function>(importCircuit(path, name))};
    } catch (const Error &error) {
      reporter_.reject(declaration.binding.name.range, messages::kImportUnreadable, error.what());
    }
  }

  fs::path find(const Name &name, const fs::path &importer) {
    std::vector<fs::path> folders = options_.libraryFolders;
    folders.insert(folders.begin(), importer.has_parent_path() ? importer.parent_path() : ".");
    std::string tried;
    for (const fs::path &folder : folders) {
      std::error_code ignored;
      if (fs::is_regular_file(folder / name.text, ignored))
        return importedFiles_.emplace_back(folder / name.text);
      tried += fmt::format("{}'{}'", tried.empty() ? "" : ", ", folder.string());
    }
    reporter_.reject(name.range, messages::kImportMissing, name.text, tried);
  }

  const ParseOptions &options_;
  Diagnostics &diagnostics_;
  Reporter reporter_;
  std::vector<fs::path> importedFiles_;
  std::map<fs::path, std::shared_ptr<const Module>> modules_; ///< Null while its imports load.
  std::string canonicalText_;
  std::optional<Expr> filling_;
};

void collectConstants(const Module &module, std::set<const Module *> &seen,
                      std::vector<const Declaration *> &constants) {
  for (const Declaration &declaration : module.declarations) {
    if (declaration.kind == Declaration::Kind::Const)
      constants.push_back(&declaration);
    else if (declaration.module && seen.insert(declaration.module.get()).second)
      collectConstants(*declaration.module, seen, constants);
  }
}

} // namespace

std::vector<const Declaration *> constantsOf(const Module &root) {
  std::set<const Module *> seen;
  std::vector<const Declaration *> constants;
  collectConstants(root, seen, constants);
  return constants;
}

ParsedProgram parse(const fs::path &path, std::string bytes, const ParseOptions &options,
                    Diagnostics &diagnostics) {
  Loader loader(options, diagnostics);
  ParsedProgram parsed;
  // ANTLR's parsers share caches and locks, which abandoned work may have left in any state.
  static std::atomic<bool> wasAbandoned;
  if (wasAbandoned)
    fail(Fault::Machine, "the parser ran out of memory earlier; start a new process");
  try {
    runUntilOutOfMemory(
        [&] { attempt([&] { parsed.root = loader.load(path, std::move(bytes), 0); }); });
  } catch (const std::bad_alloc &) {
    wasAbandoned = true;
    throw;
  }
  diagnostics.throwIfErrors();
  for (const Declaration *constant : constantsOf(*parsed.root))
    if (constant->isSize())
      parsed.sizeNames.push_back(constant->binding.name.text);
  parsed.importedFiles = loader.takeImportedFiles();
  parsed.canonicalText = loader.takeCanonicalText();
  parsed.filling = loader.filling();
  parsed.fairplay = options.fairplay;
  return parsed;
}

} // namespace wavegate::frontend
