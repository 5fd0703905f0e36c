// Parses a program together with the files that it imports.

#include "compiler/frontend/frontend.h"
#include "compiler/frontend/module.h"
#include "compiler/frontend/out_of_memory.h"
#include "compiler/frontend/score_matrix.h"
#include "runtime/support/encoding.h"
#include "runtime/support/files.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <atomic>
#include <map>
#include <set>

namespace wavegate::frontend {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kMaxImportDepth = 64;

/// The files of the library that these tokens may need.
constexpr std::pair<const char *, const char *> kUnseenImports[] = {
    {"Float32 ", "std/float.sfdl"},
    {"Float64 ", "std/float.sfdl"},
    {"round ( ", "std/rounding.sfdl"},
    {"floor ( ", "std/rounding.sfdl"},
    {"truncate ( ", "std/rounding.sfdl"}};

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
    for (const auto &[word, file] : kUnseenImports)
      if (module->tokens.find(word) != std::string::npos)
        unseenFiles_.insert(file);
    module->tokens.clear();
    std::shared_ptr<const Module> &known = modules_[identityOf(path)];
    loadNamedFiles(*module, path, depth, depth == 0);
    if (depth == 0)
      loadUnseenImports(*module);
    return known = module;
  }

  std::string takeCanonicalText() { return std::move(canonicalText_); }
  std::vector<fs::path> takeImportedFiles() { return std::move(importedFiles_); }
  [[nodiscard]] std::optional<char> filling() const {
    return filling_ ? std::optional<char>(filling_->number) : std::nullopt;
  }

private:
  void loadNamedFiles(Module &module, const fs::path &path, unsigned depth, bool mayHaveEach) {
    for (Declaration &declaration : module.declarations)
      attempt([&] {
        const Name &name = declaration.binding.name;
        if (declaration.kind == Declaration::Kind::Import)
          declaration.module = import(name, path, depth + 1, module.isStandard);
        else if (declaration.kind == Declaration::Kind::Circuit)
          loadCircuit(declaration, path);
        else if (declaration.kind == Declaration::Kind::Matrix)
          loadMatrix(declaration, path);
        else if (declaration.kind == Declaration::Kind::Filling)
          setFilling(*declaration.value);
        else if (declaration.inner && !std::exchange(mayHaveEach, false))
          reporter_.reject(name.range, messages::kStrayEach);
        else if (declaration.inner)
          loadNamedFiles(*declaration.inner, path, depth, false);
      });
  }

  /// They are no part of the program's digest, since one that merely has such a word needs none.
  void loadUnseenImports(Module &program) {
    const llvm::SaveAndRestore sameText(canonicalText_);
    for (const std::string &file : std::exchange(unseenFiles_, {}))
      for (const fs::path &folder : options_.libraryFolders)
        if (fs::exists(folder / file)) {
          program.unseenImports.push_back(import({file}, folder / "", 1, true));
          break;
        }
    for (const Declaration &declaration : program.declarations)
      if (declaration.inner)
        declaration.inner->unseenImports = program.unseenImports;
  }

  void loadMatrix(Declaration &declaration, const fs::path &importer) {
    const Name name{declaration.value->name, declaration.value->range};
    const std::string text = normalised(read(find(name, importer), name));
    declaration.matrix = std::make_shared<ScoreMatrix>(parseScoreMatrix(text, name, reporter_));
    canonicalText_ += declaration.matrix->canonicalText();
  }

  std::string read(const fs::path &path, const Name &name) try {
    return readFile(path, kMaxSourceBytes);
  } catch (const Error &error) {
    reporter_.reject(name.range, messages::kImportUnreadable, error.what());
  }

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
    return load(path, read(path, name), depth, isFromStandard || name.text.starts_with("std/"));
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
  std::set<std::string> unseenFiles_;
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

void setRoot(ParsedProgram &parsed, std::shared_ptr<const Module> root) {
  parsed.root = std::move(root);
  parsed.sizeNames.clear();
  for (const Declaration *constant : constantsOf(*parsed.root))
    if (constant->isSize())
      parsed.sizeNames.push_back(constant->binding.name.text);
}

/// The size that is the length of the entry's parameter.
std::string countNameOf(const ParsedProgram &parsed, const Declaration &each, Reporter &reporter) {
  SourceRange range = each.binding.name.range;
  for (const Declaration &declaration : parsed.root->declarations) {
    if (!declaration.function || declaration.binding.name.text != kEntryName ||
        declaration.function->parameters.size() != 1)
      continue;
    const TypeSyntax &type = *declaration.function->parameters[0].type;
    range = type.range;
    if (type.kind == TypeSyntax::Kind::Array && type.size->kind == Expr::Kind::Name &&
        llvm::is_contained(parsed.sizeNames, type.size->name))
      return type.size->name;
  }
  reporter.reject(range, messages::kEachParameter);
}

void separateEach(ParsedProgram &parsed, const Declaration &each, Reporter &reporter) {
  const Name &party = each.binding.name;
  if (party.text != "alice" && party.text != "bob")
    reporter.reject(party.range, messages::kEachParty);
  llvm::append_range(parsed.constants, constantsOf(*each.inner));
  EachProgram inner{parsed, party.text == "alice" ? plan::Party::Alice : plan::Party::Bob,
                    countNameOf(parsed, each, reporter)};
  setRoot(inner.parsed, each.inner);
  inner.parsed.outer = std::make_shared<ParsedProgram>(parsed);
  parsed.each = std::make_shared<EachProgram>(std::move(inner));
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
  setRoot(parsed, parsed.root);
  parsed.constants = constantsOf(*parsed.root);
  parsed.importedFiles = loader.takeImportedFiles();
  parsed.canonicalText = loader.takeCanonicalText();
  parsed.filling = loader.filling();
  parsed.fairplay = options.fairplay;
  Reporter reporter(diagnostics);
  for (const Declaration &declaration : parsed.root->declarations)
    if (declaration.inner)
      attempt([&] { separateEach(parsed, declaration, reporter); });
  diagnostics.throwIfErrors();
  return parsed;
}

} // namespace wavegate::frontend
