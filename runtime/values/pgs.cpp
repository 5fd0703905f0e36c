// Scoring files of the PGS Catalog, as https://www.pgscatalog.org/downloads/ describes them.
#include "runtime/values/cells.h"
#include "runtime/values/columns.h"
#include "runtime/values/integer.h"
#include "runtime/values/key.h"
#include "runtime/values/readers.h"
#include "runtime/values/rows.h"
#include "runtime/values/sites.h"

#include <charconv>

namespace wavegate::values {
namespace {

constexpr std::string_view kPgsColumns[] = {"chrom",         "pos",          "id",
                                            "effect_allele", "other_allele", "effect_weight"};
constexpr size_t kPgsChrom = 0, kPgsPos = 1;

/// A column that marks the rows whose weight is not for each copy of one allele.
struct NonAdditive {
  std::string_view title;
  std::string_view cause;
};
constexpr std::string_view kByDosage = "has a weight for each number of copies";
constexpr NonAdditive kNonAdditive[] = {
    {"is_dominant", "is dominant"},
    {"is_recessive", "is recessive"},
    {"is_haplotype", "is for a haplotype"},
    {"is_diplotype", "is for a diplotype"},
    {"is_interaction", "is for an interaction of variants"},
    {"effect_type", "is not additive"}, // The Catalog's own tools write this for the first two.
    {"dosage_0_weight", kByDosage},
    {"dosage_1_weight", kByDosage},
    {"dosage_2_weight", kByDosage}};

/// A spreadsheet puts a comment in quotes if it has a comma.
std::string_view unquoted(std::string_view line) { return line.substr(line.starts_with('"')); }

bool isCatalogLine(std::string_view line) {
  return unquoted(line).starts_with("###PGS CATALOG SCORING FILE");
}

bool mentions(std::string_view line, std::string_view name) {
  for (; line.size() >= name.size(); line.remove_prefix(1))
    if (isAnyName(line.substr(0, name.size()), {name}))
      return true;
  return false;
}

/// The line of titles, below the comments and any title of the table. Done if there is none.
Lines pgsHeaderOf(Lines lines) {
  constexpr size_t kMostOtherLines = 40;
  for (size_t others = 0; others < kMostOtherLines && !lines.skip().done(); lines.advance()) {
    const std::string_view line = lines.line().substr(0, kSampleBytes);
    if (unquoted(line).starts_with('#'))
      continue;
    if (mentions(line, "effect_allele") &&
        (mentions(line, "effect_weight") || mentions(line, "dosage_1_weight")))
      return lines;
    ++others;
  }
  return Lines("");
}

class PgsReader {
public:
  PgsReader(const Source &source, const Type &list, Sink &sink)
      : source_(source), columns_(source, "a scoring file", kPgsColumns, list, sink),
        rows_(open()) {
    rows_.next(titles_);
    const bool isHarmonised = find({"hm_chr"}) && find({"hm_pos"});
    chrom_ = isHarmonised ? find({"hm_chr"}) : find({"chr_name", "chrom"});
    pos_ = isHarmonised ? find({"hm_pos"}) : find({"chr_position", "pos"});
    ids_ = {find({"hm_rsID"}), find({"rsID", "id"})};
    effect_ = find({"effect_allele"});
    others_ = {find({"other_allele", "reference_allele"}), find({"hm_inferOtherAllele"})};
    weight_ = find({"effect_weight"});
    for (const NonAdditive &kind : kNonAdditive)
      if (const Column column = find({kind.title}))
        marks_.emplace_back(column, &kind);
  }

  void read() {
    columns_.fill(survey(), [&] {
      while (rows_.next(row_))
        addRow();
    });
  }

private:
  using Column = std::optional<size_t>;
  using Text = Columns::Text;

  Rows open() {
    const Lines header = pgsHeaderOf(source_.lines());
    if (header.done())
      source_.at(0).refuse("the scoring file has no header with effect_allele and effect_weight");
    separator_ = Rows::likeliestSeparator(header.line(), "\t;,");
    return {source_.name, header, separator_.empty() ? " " : separator_};
  }

  /// The column with the first of `titles` that the header has.
  [[nodiscard]] Column find(std::initializer_list<std::string_view> titles) const {
    for (const std::string_view title : titles) {
      const auto isTitle = [&](const Cell &cell) { return isAnyName(trim(cell.text), {title}); };
      if (std::ranges::count_if(titles_.cells, isTitle) > 1)
        source_.at(titles_.line).refuse("two columns are headed \"{}\"", title);
      if (const auto found = std::ranges::find_if(titles_.cells, isTitle);
          found != titles_.cells.end())
        return found - titles_.cells.begin();
    }
    return std::nullopt;
  }

  [[nodiscard]] Place at(Column column = {}) const {
    return source_.at(row_.line, column ? *column + 1 : 0);
  }

  [[nodiscard]] Text textOf(Column column) const {
    if (!column || *column >= row_.cells.size())
      return std::nullopt;
    const std::string_view text = keyOf(row_.cells[*column].text);
    // A dash is how some scores write a deletion.
    const bool isAllele = column == effect_ || column == others_[0] || column == others_[1];
    return marksMissing(text) && (!isAllele || text != "-") ? Text() : text;
  }

  [[nodiscard]] Text firstOf(const std::array<Column, 2> &columns) const {
    const Text first = textOf(columns[0]);
    return first ? first : textOf(columns[1]);
  }

  /// Checks each row, learns how the file spells things, and returns the number of rows.
  int64_t survey() {
    int64_t count = 0;
    bool hasPositions = false;
    const bool isHuman = isCatalogLine(source_.lines().skip().line());
    for (Rows rows = rows_; rows.next(row_); ++count) {
      checkRow();
      if (!isHuman)
        chromosomes_.note(textOf(chrom_).value_or(""));
      hasPositions = hasPositions || (textOf(chrom_) && textOf(pos_));
      decimalMarks_.note(*textOf(weight_));
      lastIsShort_ = row_.width < titles_.cells.size();
    }
    checkLength(count);
    if (!hasPositions && (columns_.takes(kPgsChrom) || columns_.takes(kPgsPos)))
      source_.at(0).refuse(
          "the scoring file gives no positions; take the PGS Catalog's harmonised "
          "file for the genome build, whose name has hmPOS_GRCh37 or hmPOS_GRCh38");
    return count;
  }

  void checkRow() const {
    // Between spaces, any cell may be the one that is missing.
    const size_t width = titles_.cells.size();
    if (row_.cells.size() > width || (separator_.empty() && row_.cells.size() < width))
      at().refuse("the row has {} cells, but the header has {}", row_.cells.size(), width);
    for (const auto &[column, kind] : marks_) {
      const Text mark = textOf(column);
      if (!mark || (kind->cause != kByDosage &&
                    isAnyName(*mark, {"false", "0", "0.0", "F", "no", "additive"})))
        continue;
      at(column).refuse("by its {}, the row {}, so a sum of weights times copies would be wrong; "
                        "take an additive score",
                        kind->title, kind->cause);
    }
    if (!textOf(effect_) || !textOf(weight_))
      at().refuse("the row has no {}; fill it in, or remove the row",
                  textOf(effect_) ? "effect_weight" : "effect_allele");
  }

  /// Fails if the file shows that it lost its end.
  void checkLength(int64_t count) const {
    if (count == 0 || (lastIsShort_ && !isLineEnd(source_.text().back())))
      source_.at(0).refuse("the scoring file {}, so it may be cut short; copy it again",
                           count == 0 ? "has no rows" : "ends within a row");
    constexpr std::string_view kKey = "variants_number=";
    for (Lines lines = source_.lines(); lines.number() < titles_.line; lines.advance()) {
      const size_t key = lines.line().find(kKey);
      int64_t stated = 0;
      if (key != std::string_view::npos)
        std::from_chars(lines.line().data() + key + kKey.size(), lines.line().end(), stated);
      if (count < stated)
        source_.at(lines.number())
            .refuse(
                "the score has {} variants, but the file has only {}; copy it again, or correct "
                "this line if rows were removed on purpose",
                stated, count);
    }
  }

  [[nodiscard]] uint64_t position(std::string_view text) {
    const std::string_view digits = wholeNumber(text, at(pos_), room_);
    int64_t value = 0;
    if (std::from_chars(digits.begin(), digits.end(), value) !=
            std::from_chars_result{digits.end(), {}} ||
        value < 0)
      at(pos_).refuse("expected a position, in plain digits");
    return value;
  }

  [[nodiscard]] std::string_view weight() {
    const Text text = decimalMarks_.withPoint(*textOf(weight_), false, room_);
    if (!text)
      at(weight_).refuse("the weight's mark could be for thousands or decimals; save the weights "
                         "with decimal points");
    return *text;
  }

  void addRow() {
    const Text chrom = textOf(chrom_);
    const Text pos = textOf(pos_);
    const bool isPlaced = chrom && pos;
    const Text other = firstOf(others_);
    // Several candidates are written as A/G.
    pair_.set(isPlaced ? position(*pos) : 0, *textOf(effect_),
              other && holdsAny(*other, "/,") ? Text() : other);
    const Text row[] = {isPlaced ? chromosomes_.usualName(*chrom) : Text(),
                        isPlaced ? pair_.position : Text(),
                        firstOf(ids_),
                        pair_.first,
                        pair_.second,
                        weight()};
    columns_.add(row, at());
  }

  const Source &source_;
  Columns columns_;
  std::string_view separator_; ///< Empty for spaces.
  Rows rows_;                  ///< At the first row of values.
  Row titles_, row_;
  Column chrom_, pos_, effect_, weight_;
  std::array<Column, 2> ids_, others_; ///< The second stands in where the first has no value.
  std::vector<std::pair<Column, const NonAdditive *>> marks_;
  Chromosomes chromosomes_;
  DecimalMarks decimalMarks_;
  bool lastIsShort_ = false;
  AllelePair pair_;
  SecretVector<char> room_;
};

} // namespace

bool opensPgs(Lines lines, const Type &type) {
  return suitsColumns(type) && (isCatalogLine(lines.line()) || !pgsHeaderOf(lines).done());
}

void readPgs(const Source &source, Format /*format*/, const plan::Field &field, Sink &sink) {
  const StackWiper wiper;
  PgsReader(source, field.type, sink).read();
}

} // namespace wavegate::values
