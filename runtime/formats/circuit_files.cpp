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

fs::path findFormatFile(const fs::path &circuit) {
  for (const fs::path &candidate : formatFilesOf(circuit))
    if (std::error_code ignored; candidate != circuit && fs::exists(candidate, ignored))
      return candidate;
  fail(Fault::Input, "{} is an SHDL circuit, but its format file {} is missing", circuit.string(),
       usualFormatFile(circuit).string());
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
    return parseShdl(file, readText(findFormatFile(path), kMaxCircuitFileBytes));
  if (content == Content::Bristol)
    return parseBristol(file);
  if (content == Content::FormatFile)
    fail(Fault::Input, "{} is a format file; name the SHDL circuit beside it", file.name);
  fail(Fault::Input, "{} is neither an SHDL nor a Bristol circuit", file.name);
}

void saveShdl(const Netlist &netlist, const fs::path &path) {
  std::error_code ignored;
  if (usualFormatFile(path) == path || fs::is_other(path, ignored))
    fail(Fault::Usage, "SHDL takes two files, so {} will not do; give a name such as out.circuit",
         path.string());
  const ShdlText text = formatShdl(netlist);
  writeFiles({{path, text.circuit}, {usualFormatFile(path), text.format}});
}

void saveBristol(const Netlist &netlist, const fs::path &path) {
  writeFile(path, formatBristol(netlist));
}

} // namespace wavegate::formats
