#include "compiler/frontend/diagnostics.h"

#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/Unicode.h>

#include <set>
#include <tuple>

namespace wavegate::frontend {
namespace {

using Severity = Diagnostic::Severity;

constexpr size_t kMaxWarnings = 100;
/// How much of a long line is shown on either side of the caret.
constexpr size_t kContextBytes = 120;
constexpr size_t kTabStop = 8;

/// One character as a terminal should get it.
struct Glyph {
  std::string text;
  size_t bytes = 1;
  size_t columns = 1;
};

Glyph firstGlyph(std::string_view text, size_t column) {
  if (text.front() == '\t') {
    const size_t columns = kTabStop - column % kTabStop;
    return {std::string(columns, ' '), 1, columns};
  }
  const std::string_view character = text.substr(0, llvm::getNumBytesForUTF8(text.front()));
  const int columns = llvm::sys::unicode::columnWidthUTF8(character);
  if (columns < 0)
    return {"?"};
  return {std::string(character), character.size(), static_cast<size_t>(columns)};
}

/// The line of `range` and its marks. SourceMgr's own printer would leave the marks out on a line
/// that is not ASCII, and pass control characters to the terminal.
std::string excerpt(std::string_view source, SourceRange range) {
  const size_t lineBegin = source.substr(0, range.begin).find_last_of('\n') + 1;
  const size_t lineEnd = std::min(source.find_first_of("\r\n", range.begin), source.size());
  const size_t begin = range.begin - std::min(range.begin - lineBegin, kContextBytes);
  const size_t end = std::min(lineEnd, range.begin + kContextBytes);
  std::string line = begin > lineBegin ? "..." : "";
  size_t column = line.size();
  size_t caret = column;
  size_t markEnd = 0;
  for (size_t at = begin; at < end;) {
    const Glyph glyph = firstGlyph(source.substr(at, lineEnd - at), column);
    line += glyph.text;
    column += glyph.columns;
    if (at < range.begin)
      caret = column;
    if (at < range.end)
      markEnd = column;
    at += glyph.bytes;
  }
  return fmt::format("{}{}\n{}^{}\n", line, end < lineEnd ? "..." : "", std::string(caret, ' '),
                     std::string(std::max(markEnd, caret + 1) - caret - 1, '~'));
}

} // namespace

struct Diagnostics::State {
  llvm::SourceMgr sources;
  std::vector<Diagnostic> all;
  std::set<std::tuple<uint32_t, uint32_t, std::string>> seen;
  size_t errors = 0;
  size_t warnings = 0;
  bool dropping = false; ///< The last error or warning was left out.

  [[nodiscard]] std::string_view source(SourceRange range) const {
    return sources.getMemoryBuffer(range.source)->getBuffer();
  }
  [[nodiscard]] llvm::SMLoc start(SourceRange range) const {
    return llvm::SMLoc::getFromPointer(source(range).data() + range.begin);
  }
  bool isNew(SourceRange range, std::string_view message) {
    return seen.emplace(range.source, range.begin, message).second;
  }
  void add(SourceRange range, Severity severity, std::string_view message) {
    if (dropping)
      return;
    Diagnostic &added = all.emplace_back(Diagnostic{severity, std::string(message)});
    if (range.source == 0)
      return;
    added.file = sources.getMemoryBuffer(range.source)->getBufferIdentifier().str();
    std::tie(added.line, added.column) = sources.getLineAndColumn(start(range), range.source);
    added.excerpt = excerpt(source(range), range);
  }
};

Diagnostics::Diagnostics() : state_(std::make_unique<State>()) {}
Diagnostics::~Diagnostics() = default;

uint32_t Diagnostics::addSource(const std::string &name, std::string_view text) {
  return state_->sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text, name), {});
}

std::string_view Diagnostics::sourceText(SourceRange range) const {
  return range.source == 0 ? ""
                           : state_->source(range).substr(range.begin, range.end - range.begin);
}

std::string Diagnostics::allSourceText() const {
  std::string text;
  for (unsigned source = 1; source <= state_->sources.getNumBuffers(); ++source) {
    const llvm::MemoryBuffer &buffer = *state_->sources.getMemoryBuffer(source);
    for (const std::string_view part : {buffer.getBufferIdentifier(), buffer.getBuffer()})
      text += fmt::format("{}:{}", part.size(), part);
  }
  return text;
}

unsigned Diagnostics::lineOf(SourceRange range) const {
  if (range.source == 0)
    return 0;
  // Lowering asks at each statement, and finding the column too would scan a long line.
  return state_->sources.getBufferInfo(range.source)
      .getLineNumber(state_->start(range).getPointer());
}

Diagnostics &Diagnostics::error(SourceRange range, std::string_view message) {
  state_->dropping = !state_->isNew(range, message);
  if (state_->dropping)
    return *this;
  if (state_->errors == kMaxErrors) {
    state_->add({}, Severity::Note, fmt::format("stopped after {} errors", kMaxErrors));
    throwIfErrors();
  }
  ++state_->errors;
  state_->add(range, Severity::Error, message);
  return *this;
}

Diagnostics &Diagnostics::warning(SourceRange range, std::string_view message) {
  state_->dropping = state_->warnings > kMaxWarnings || !state_->isNew(range, message);
  if (!state_->dropping && ++state_->warnings > kMaxWarnings) {
    state_->add({}, Severity::Note,
                fmt::format("only the first {} warnings are shown", kMaxWarnings));
    state_->dropping = true;
  }
  state_->add(range, Severity::Warning, message);
  return *this;
}

Diagnostics &Diagnostics::note(SourceRange range, std::string_view message) {
  state_->add(range, Severity::Note, message);
  return *this;
}

Diagnostics &Diagnostics::help(std::string_view remedy) {
  state_->add({}, Severity::Help, remedy);
  return *this;
}

size_t Diagnostics::errorCount() const { return state_->errors; }

const std::vector<Diagnostic> &Diagnostics::all() const { return state_->all; }

void Diagnostics::throwIfErrors() const {
  if (state_->errors > 0)
    throw SourceError(state_->all);
}

} // namespace wavegate::frontend
