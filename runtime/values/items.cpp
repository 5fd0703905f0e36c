#include "runtime/values/items.h"

#include "runtime/support/blake2b.h"
#include "runtime/support/machine.h"
#include "runtime/support/option_names.h"
#include "runtime/values/item_readers.h"
#include "runtime/values/key.h"
#include "runtime/values/readers.h"
#include "runtime/values/rows.h"

namespace wavegate::values {
namespace {

bool isCapital(char c) { return c >= 'A' && c <= 'Z'; }

/// Nearly all items are, and need no closer look.
bool isVisibleAscii(std::string_view text) {
  bool isVisible = true;
  for (const char c : text)
    isVisible &= c >= ' ' && c <= '~';
  return isVisible;
}

/// A comma or a semicolon parts columns, unless it is in quotes or stands as in "Doe, Jo".
bool hasColumns(std::string_view line) {
  bool isQuoted = false;
  for (size_t at = 0; at < line.size(); ++at) {
    isQuoted ^= line[at] == '"';
    const std::string_view next = line.substr(at + 1, 2);
    if (!isQuoted && (line[at] == ',' || line[at] == ';') &&
        (!next.starts_with(' ') || holdsAny(next, "0123456789\"")))
      return true;
  }
  return false;
}

bool mostLinesHaveColumns(Lines lines) {
  constexpr size_t kSampleLines = 1000;
  size_t count = 0;
  size_t withColumns = 0;
  for (; count < kSampleLines && !lines.skip().done(); lines.advance(), ++count)
    withColumns += hasColumns(lines.line());
  return count > 1 && 2 * withColumns > count;
}

/// Whether it is what people call a column of items. Two lists that start so would share it.
bool isUsualTitle(std::string_view line) {
  if (line.size() > 2 && line.starts_with('"') && line.ends_with('"'))
    line = line.substr(1, line.size() - 2);
  const std::string_view lastWord =
      holdsAny(line, "@,") ? line : line.substr(line.find_last_of(" _.-") + 1);
  return isAnyName(lastWord, {"id", "identifier", "rsid", "mrn", "patientid", "sampleid"}) ||
         isAnyName(line, {"name", "key", "gene", "patient", "sample", "variant", "snp", "email"});
}

/// Fails if the lines may not all be items.
void checkList(const Source &source, Lines lines) {
  if (isTableComment(lines.skip().line()))
    source.at(lines.number())
        .refuse("this line could be a comment or an item; remove it, or give {} to keep it",
                source.formatOption("lines"));
  if (mostLinesHaveColumns(lines))
    source.at(0).refuse("this could be a table or a list; give {} for its key, or {}",
                        source.option("column", "NAME"), source.formatOption("lines"));
  if (!source.options.header && isUsualTitle(lines.line()))
    source.at(lines.number())
        .refuse("this line could be a header or an item; give {} or {}",
                source.option("header", "true"), source.option("header", "false"));
}

void readItemLines(ItemSink &sink) {
  const Source &source = sink.source;
  Lines lines = source.lines();
  if (source.options.header == true) {
    sink.list.header = lines.skip().line();
    lines.advance();
  }
  if (!source.format && !sink.options.isList)
    checkList(source, lines);
  sink.expect(std::min<size_t>(std::ranges::count(lines.rest(), '\n') + 1, kMaxItems),
              source.at(0));
  for (; !lines.done(); lines.advance()) {
    const Place place = source.at(lines.number());
    if (const std::string_view item = sink.vet(lines.line(), "lines", place); !item.empty())
      sink.add(item, item, place);
  }
  sink.finish("lines");
}

void readJsonItems(ItemSink &sink) {
  const Source &source = sink.source;
  if (!source.json.problem.empty())
    throw Error(Fault::Input, source.json.problem);
  const JsonValue root(source.json);
  const Place top(source.place);
  if (root.kind() != JsonKind::List)
    top.refuse("expected a JSON list of items; if each line is an item, give {}",
               source.formatOption("lines"));
  JsonValue element = root.first();
  for (size_t i = 0; i < root.size(); ++i, element = element.next()) {
    const Place place = top.element(i);
    if (element.kind() != JsonKind::String &&
        (element.kind() != JsonKind::Number || holdsAny(element.text(), ".eE")))
      place.refuse("an item is a string or an integer");
    if (holdsAny(trim(element.text()), "\r\n"))
      place.refuse("an item cannot have several lines");
    if (const std::string_view item = sink.vet(element.text(), "json", place); !item.empty())
      sink.add(item, item, place);
  }
}

/// FASTA or FASTQ, if the file starts so.
std::optional<Format> sequencesIn(const Source &source) {
  const Type letters{.kind = Kind::Array, .parts = {{.kind = Kind::Char}}};
  const Type sequences{.kind = Kind::Array, .parts = {letters}};
  const std::optional<Format> found =
      formatOpening(Lines(source.text().substr(0, kLongestPreamble)).skip(), sequences);
  return found && rowOf(*found).forEachRecord != nullptr ? found : std::nullopt;
}

Format formatOfItems(const Source &source, const ItemOptions &options) {
  if (source.format)
    return *source.format;
  if (options.isList)
    return Format::Lines;
  if (hasVcfHeader(source.lines().skip()))
    return Format::Vcf;
  if (options.kmers != 0)
    return sequencesIn(source).value_or(Format::Lines);
  if (!options.columns.empty() || !extensionOfTable(source.name).empty())
    return Format::Table;
  if (holdsAny(trim(source.text()).substr(0, 1), "[{") &&
      (source.json.problem.empty() || holdsAny(trim(source.text()), "\"")))
    return Format::Json;
  return sequencesIn(source).value_or(Format::Lines);
}

bool isTableFormat(Format format) { return format >= Format::Csv && format <= Format::Table; }

/// Fails for an option that the file has no use for, or one that it needs.
void checkItemOptions(const Source &source, Format format, const ItemOptions &options) {
  const Place whole = source.at(0);
  const bool hasSequences = rowOf(format).forEachRecord != nullptr;
  if (format == Format::JsonLines || format == Format::Text || format == Format::Pgs)
    fail(Fault::Usage, "{} gives no items; for one item a line, give {}",
         source.formatOption(rowOf(format).name), source.formatOption("lines"));
  if (hasSequences && options.kmers == 0)
    whole.refuse("this is FASTA or FASTQ; give {} for its k-mers, or {} if each line is an item",
                 option("kmers", "K"), source.formatOption("lines"));
  if (!hasSequences && options.kmers != 0)
    whole.refuse("{} needs FASTA or FASTQ; for a sequence with no header, give {}", option("kmers"),
                 source.formatOption("fasta"));
  if (!options.columns.empty() && !isTableFormat(format))
    whole.refuse("{} applies only to a table; give it for the other party alone, or for a table "
                 "give {} or {}",
                 source.option("column"), source.formatOption("csv"), source.formatOption("tsv"));
  if (source.options.record && !hasSequences && format != Format::Vcf)
    whole.refuse("{} applies only to a sequence in a FASTA or FASTQ file, or a sample of a VCF",
                 source.option("record"));
  if ((isTableFormat(format) ||
       (format == Format::Lines && !extensionOfTable(source.name).empty())) &&
      options.columns.empty() && !source.options.header)
    whole.refuse("a table's header would pass for an item; give {} for its key, or {} if it has "
                 "none",
                 source.option("column", "NAME"), source.option("header", "false"));
  if (const size_t zero = isBcf(source.text()) && format == Format::Vcf ? std::string_view::npos
                                                                        : source.text().find('\0');
      zero != std::string_view::npos)
    source.at(positionOf(source.text(), zero).line)
        .refuse("a zero byte, so this is no text; save the file as UTF-8");
}

/// That of what a packed file holds.
std::string_view extensionOf(std::string_view name) {
  const size_t dot = std::min(name.rfind('.'), name.size());
  return isAnyName(name.substr(dot), {".gz", ".bgz"}) ? extensionOf(name.substr(0, dot))
                                                      : name.substr(dot);
}

uint64_t hashOfTitles(std::span<const std::string> names) {
  Blake2b<16> hash;
  for (const std::string &name : names)
    hash.add(name + '\t');
  return std::bit_cast<std::array<uint64_t, 2>>(hash.finish())[0];
}

/// What the options say of the items. An empty file must not differ in it from a full one.
ItemShape shapeByOptions(const Source *source, const ItemOptions &options) {
  ItemShape shape;
  shape.columns = std::max<size_t>(options.columns.size(), 1);
  if (std::vector<std::string> names = options.columns;
      names.size() > 1 && (source == nullptr || source->options.header != false)) {
    for (std::string &name : names)
      std::ranges::transform(name, name.begin(), toUpper);
    shape.orderedTitles = hashOfTitles(names);
    std::ranges::sort(names);
    shape.titles = hashOfTitles(names);
  }
  return shape;
}

} // namespace

std::string_view extensionOfTable(std::string_view name) {
  const std::string_view extension = extensionOf(name);
  return isAnyName(extension, {".csv"}) ? "csv" : isAnyName(extension, {".tsv"}) ? "tsv" : "";
}

std::string_view ItemSink::vet(std::string_view text, std::string_view format, const Place &place) {
  const bool isPlain = isVisibleAscii(text);
  text = isPlain ? trim(text) : keyOf(text);
  if (!isPlain)
    requireUtf8(text, "the item", place);
  if (source.options.format || text.empty())
    return text;
  if (const std::string_view hidden = isPlain ? "" : fromHiddenCharacter(text); !hidden.empty()) {
    if (hidden.starts_with('\t') && format == "lines")
      place.refuse("a tab could part columns or lie within an item; give {}, or {}",
                   source.option("column", "NAME"), source.formatOption(format));
    place.refuse("the item holds {}, so it would not match one that looks the same; remove that or "
                 "save the items in Unicode's form NFC, or give {} to take it as it is",
                 describeLetter(hidden), source.formatOption(format));
  }
  if (hasExponent(text))
    place.refuse(
        "the item is a number with an exponent, as a spreadsheet shortens a long one; save "
        "the items in full, or give {} to take it as it is",
        source.formatOption(format));
  const bool isQuoted = text.size() > 1 && text.starts_with('"') && text.ends_with('"');
  if (!isQuoted && !mayBeRewritten(text))
    return text;
  // A spreadsheet quotes or groups only the few cells that need it.
  if (holdsAny(text, ",") || (isQuoted && holdsAny(text.substr(1, text.size() - 2), "\"")))
    place.refuse("the item is in quotes or has grouped digits, as a spreadsheet saves it, and "
                 "would match nothing; save it plainly, or give {} to take it as it is",
                 source.formatOption(format));
  if (doubtful_++ == 0)
    firstDoubtful_ = format == "json" ? source.at(0) : place;
  return text;
}

void ItemSink::expect(size_t more, const Place &place) {
  const size_t count = list.items.size() + more;
  if (count > kMaxItems)
    place.refuse("there are more than the limit of {} items, with those that repeat", kMaxItems);
  if (count <= list.items.capacity())
    return;
  const size_t room = std::min<size_t>(std::max(count, 2 * list.items.size()), kMaxItems);
  requireMemory(2.0 * room * sizeof(std::string_view), "the items");
  list.items.reserve(room);
  list.rows.reserve(options.keepsRows ? room : 0);
}

void ItemSink::add(std::string_view item, std::string_view row, const Place &place) {
  if (item.size() > kMaxItemBytes)
    place.refuse("the item is longer than the limit of {} bytes", kMaxItemBytes);
  if (list.items.size() == list.items.capacity())
    expect(1, place);
  if (options.ignoresCase && options.kmers == 0 && std::ranges::any_of(item, isCapital)) {
    const std::span<char> small = list.keep(item);
    for (char &c : small)
      c += isCapital(c) ? 'a' - 'A' : 0;
    item = {small.data(), small.size()};
  }
  list.items.push_back(item);
  if (options.keepsRows)
    list.rows.push_back(row);
}

// One among many, such as the code 250.0, is likely to be meant.
void ItemSink::finish(std::string_view format) const {
  if (firstDoubtful_ && 2 * doubtful_ > list.items.size())
    firstDoubtful_->refuse(
        "most items are in quotes, or look like integers that pandas or a spreadsheet rewrote, and "
        "would match nothing; save them plainly, or give {} to take them as they are",
        source.formatOption(format));
}

ItemList::ItemList(Document document, const ItemOptions &options) : document_(std::move(document)) {
  const Source *source = document_.source();
  shape = shapeByOptions(source, options);
  if (source == nullptr)
    return;
  if (trim(source->text()).empty()) {
    if (source->format ? source->format == Format::Vcf
                       : isAnyName(extensionOf(source->name), {".vcf", ".bcf"}))
      shape.kind = ItemShape::Kind::Variant;
    return;
  }
  const StackWiper wiper;
  const Format format = formatOfItems(*source, options);
  checkItemOptions(*source, format, options);
  ItemSink sink(*source, options, *this);
  hasTable_ = isTableFormat(format);
  if (hasTable_)
    readTableItems(sink);
  else if (format == Format::Vcf)
    readVariantItems(sink);
  else if (format == Format::Json)
    readJsonItems(sink);
  else if (format == Format::Lines)
    readItemLines(sink);
  else
    readKmers(sink, format);
  if (header && options.keepsRows)
    requireUtf8(*header, "the header", source->at(0));
}

void ItemList::dropRepeats(std::span<const uint32_t> firsts) {
  const bool hasVariants = shape.kind == ItemShape::Kind::Variant;
  for (size_t i = 0; (hasTable_ || hasVariants) && i < rows.size(); ++i) {
    if (firsts[i] == i || rows[i] == rows[firsts[i]])
      continue;
    const Source &source = *document_.source();
    if (hasVariants)
      source.at(0).refuse("two records that differ give the variant {}, and {} gives one row for "
                          "each; join them, or remove one with 'bcftools norm -d exact'",
                          items[i], option("reveal", "rows"));
    const auto lineOf = [&](size_t row) {
      return positionOf(source.text(), rows[row].data() - source.text().data()).line;
    };
    source.at(lineOf(i)).refuse(
        "this row has the key of line {}, but differs from it, and {} gives one row for each key; "
        "remove one, or add a {} to the key",
        lineOf(firsts[i]), option("reveal", "rows"), source.option("column"));
  }
  for (SecretVector<std::string_view> *texts : {&items, &rows}) {
    size_t kept = 0;
    for (size_t i = 0; i < texts->size(); ++i)
      if (firsts[i] == i)
        (*texts)[kept++] = (*texts)[i];
    texts->resize(kept);
  }
}

std::span<char> ItemList::keep(std::string_view text) {
  constexpr size_t kBlockBytes = 1 << 20;
  if (copies_.empty() || copies_.back().capacity() - copies_.back().size() < text.size())
    copies_.emplace_back().reserve(std::max(text.size(), kBlockBytes));
  SecretVector<char> &block = copies_.back();
  block.insert(block.end(), text.begin(), text.end());
  return std::span(block).last(text.size());
}

} // namespace wavegate::values
