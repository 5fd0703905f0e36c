#include "runtime/values/source.h"

#include "runtime/support/files.h"
#include "runtime/support/option_names.h"
#include "runtime/values/readers.h"

namespace wavegate::values {
namespace {

/// A quote opens JSON only where it cannot open a cell. JSON below a comment counts too, so that
/// it is refused and not taken for text.
bool opensJson(std::string_view text, Lines first, const Type &type) {
  const auto opens = [&](std::string_view line) {
    return holdsAny(line.substr(0, 1), isText(type) ? "[{\"" : "[{");
  };
  return opens(text) ||
         (opens(first.skip("#/").line()) && holdsAny(text.substr(text.size() - 1), "]}\""));
}

Lines firstLineOf(std::string_view text) { return Lines(text.substr(0, kLongestPreamble)).skip(); }

} // namespace

Source::Source(SecretText bytes, std::string documentName, InputOptions documentOptions)
    : name(std::move(documentName)), options(std::move(documentOptions)),
      format(options.format ? std::optional(formatNamed(*options.format)) : std::nullopt),
      unpacked(unpack(std::move(bytes), options.maxBytes, at(0))),
      json(JsonTree::parse(text(), name)) {}

Source::Source(const Source &whole, std::string_view part, size_t line, Format partFormat)
    : name(whole.name), place(fmt::format("{}:{}", name, line)), firstLine(line),
      options{
          .pad = whole.options.pad, .format = whole.options.format, .party = whole.options.party},
      format(partFormat), unpacked(part), json(JsonTree::parse(text(), name, line)) {}

std::string Source::option(std::string_view optionName, std::string_view value) const {
  return wavegate::option(optionName, value, options.party);
}

Format Source::usualFormat(const Type &type) const {
  const Lines first = firstLineOf(text());
  if (opensJson(trim(text()), first, type) || type.isScalar() || type.form == Form::Optional) {
    if (json.problem.empty())
      return Format::Json;
    if (JsonTree::parse(lines().skip().line(), name).problem.empty())
      return Format::JsonLines;
    const auto inWord = [](char c) {
      return isLetter(c) || isDigit(c) || holdsAny({&c, 1}, "_+-");
    };
    return consistsOf(trim(text()), inWord) ? Format::Text : Format::Json;
  }
  if (const std::optional<Format> opened = formatOpening(first, type))
    return *opened;
  if (isText(type))
    return Format::Text;
  return suitsTable(type) && !first.done() ? Format::Table : Format::Json;
}

Format Source::formatFor(const Type &type) const {
  if (const Lines first = firstLineOf(text()); !format && first.line().starts_with("```"))
    at(first.number()).refuse("remove the Markdown fence, or give {}", formatOption("text"));
  const Format found = format ? *format : usualFormat(type);
  if (!format && takesText(type) && found != Format::Json && found != Format::JsonLines)
    refuseOtherFormats(text(), *this, at(0));
  if (found != Format::Vcf && isBcf(text()))
    at(0).refuse("this cannot be read, as it is BCF, which gives only a list of variants");
  if (found != Format::Vcf && text().size() > kMaxFileBytes)
    at(0).refuse("it holds more than the limit of {} MiB", kMaxFileBytes >> 20);
  if (rowOf(found).forEachRecord != nullptr || isBcf(text()))
    return found;
  if (const size_t zero = text().find('\0'); zero != std::string_view::npos)
    at(firstLine - 1 + positionOf(text(), zero).line)
        .refuse("a zero byte, so this is no text; save the file as UTF-8, or give raw bytes as a "
                "JSON list");
  if (options.record && found != Format::Vcf)
    at(0).refuse("{} applies only to a sequence in a FASTA or FASTQ file, or a sample of a VCF",
                 option("record"));
  return found;
}

std::optional<char> Document::pad() const { return source_ ? source_->options.pad : std::nullopt; }

Document Document::load(const std::filesystem::path &path, InputOptions options) {
  SecretText bytes = readSecretFile(path, options.maxBytes);
  return Document(std::make_shared<Source>(
      std::move(bytes), path == "-" ? "standard input" : path.string(), std::move(options)));
}

Document Document::fromBytes(std::string_view bytes, std::string name, InputOptions options) {
  return Document(std::make_shared<Source>(SecretText(bytes), std::move(name), std::move(options)));
}

} // namespace wavegate::values
