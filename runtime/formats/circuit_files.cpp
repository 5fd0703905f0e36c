#include "runtime/formats/circuit_files.h"

#include "runtime/formats/bristol.h"
#include "runtime/formats/shdl.h"
#include "runtime/formats/text_files.h"
#include "runtime/formats/word_reader.h"
#include "runtime/support/files.h"

namespace wavegate::formats {
namespace {

namespace fs = std::filesystem;

enum class Content { Shdl, Bristol, FormatFile, Other };

Content contentOf(const NamedText &file) {
  WordReader words(file);
  words.nextLine();
  if (words.accept("Alice") || words.accept("Bob"))
    return Content::FormatFile;
  if (!words.atNumber())
    return Content::Other;
  words.accept(words.peek());
  return words.atNumber() || words.atLineEnd() ? Content::Bristol : Content::Shdl;
}

fs::path usualFormatFile(fs::path circuit) { return circuit.replace_extension(".fmt"); }

NamedText readFormatFile(const fs::path &circuit) {
  std::optional<NamedText> found;
  for (const fs::path &candidate : formatFilesOf(circuit)) {
    if (std::error_code ignored; candidate == circuit || !fs::exists(candidate, ignored))
      continue;
    NamedText file = readText(candidate, kMaxCircuitFileBytes);
    if (found && found->text != file.text)
      fail(Fault::Input, "{} and {} differ, and either could be the format file of {}; rename one",
           found->name, file.name, circuit.string());
    found = std::move(file);
  }
  if (!found)
    fail(Fault::Input, "{} is an SHDL circuit, but its format file {} is missing", circuit.string(),
         usualFormatFile(circuit).string());
  return std::move(*found);
}

OutputKind shdlKind() { return {"an SHDL circuit"}; }

/// x.circuit and x.txt would share x.fmt, and neither may take it from the other.
OutputKind formatFileKind(const fs::path &circuit) {
  return {fmt::format("the format file of a circuit named *{}", circuit.extension().string()),
          SIZE_MAX};
}

std::string readable(std::string text) {
  if (text.size() > kMaxCircuitFileBytes)
    fail(Fault::Input,
         "the circuit is too large to export: its file would pass the limit of {} MiB; use smaller "
         "sizes, or a plan",
         kMaxCircuitFileBytes >> 20);
  return text;
}

} // namespace

bool isCircuit(const fs::path &path) { return contentOf(readStart(path)) != Content::Other; }

std::array<fs::path, 2> formatFilesOf(const fs::path &path) {
  return {usualFormatFile(path), fs::path(path) += ".fmt"};
}

Netlist loadCircuit(const fs::path &path) {
  const NamedText file = readText(path, kMaxCircuitFileBytes);
  const Content content = contentOf(file);
  if (content == Content::Shdl)
    return parseShdl(file, readFormatFile(path));
  if (content == Content::Bristol)
    return parseBristol(file);
  if (content == Content::FormatFile)
    fail(Fault::Input, "{} is a format file; name the SHDL circuit beside it", file.name);
  fail(Fault::Input, "{} is neither an SHDL nor a Bristol circuit", file.name);
}

// The third line ends in a space in Bristol's own files too.
OutputKind bristolKind() { return {"a Bristol circuit", 3}; }

std::string exportBristol(const Netlist &netlist) {
  return readable(sealed(formatBristol(netlist), bristolKind()));
}

ShdlText exportShdl(const Netlist &netlist, const fs::path &path) {
  ShdlText text = formatShdl(netlist);
  return {readable(sealed(std::move(text.circuit), shdlKind())),
          readable(sealed(std::move(text.format), formatFileKind(path)))};
}

void requireRoomForShdl(const fs::path &path) {
  const auto [format, otherFormat] = formatFilesOf(path);
  std::error_code ignored;
  if (format == path || fs::is_other(path, ignored))
    fail(Fault::Usage, "SHDL takes two files, so {} will not do; give a name such as out.circuit",
         path.string());
  requireReplaceable(path, shdlKind());
  requireReplaceable(format, formatFileKind(path));
  if (otherFormat != format && fs::exists(otherFormat, ignored))
    fail(Fault::Usage, "cannot write {}: {} would be taken for its format file; give another name",
         path.string(), otherFormat.string());
}

void saveShdl(const Netlist &netlist, const fs::path &path) {
  const ShdlText text = exportShdl(netlist, path);
  requireRoomForShdl(path);
  writeFiles({{path, text.circuit}, {usualFormatFile(path), text.format}});
}

} // namespace wavegate::formats
