// The rows of a VCF or BCF file: one for each ALT allele. docs/variants.md gives the rules.
#include "runtime/values/columns.h"
#include "runtime/values/readers.h"
#include "runtime/values/sites.h"
#include "runtime/values/vcf_file.h"

#include <charconv>

namespace wavegate::values {
namespace {

constexpr std::string_view kVcfColumns[] = {"chrom", "pos",       "id",       "ref",
                                            "alt",   "ref_count", "alt_count"};
constexpr size_t kRefCount = 5, kAltCount = 6;

size_t countAlts(const VcfFile &file) {
  return std::ranges::count_if(file.alleles().subspan(1), namesAllele);
}

class VcfReader {
public:
  VcfReader(const Source &source, const Type &list, Sink &sink)
      : source_(source), columns_(source, "a VCF", kVcfColumns, list, sink) {}

  void read() {
    const int64_t count = survey();
    columns_.fill(count, [&] {
      bool hasGenotypes = false;
      for (VcfFile file(source_); file.next(sample_); addRecord(file))
        hasGenotypes = hasGenotypes || !sample_ || file.hasGenotypes();
      if (count > 0 && !hasGenotypes)
        source_.at(0).refuse("no record has a GT; the program takes called genotypes, and not "
                             "dosages or likelihoods");
    });
  }

private:
  static constexpr size_t kCountDigits = 10;

  /// Picks the sample, learns the chromosomes, and returns the number of rows.
  int64_t survey() {
    VcfFile file(source_);
    const bool counts = columns_.takes(kRefCount) || columns_.takes(kAltCount);
    // A name that is wrong is an error even if no field needs the sample.
    if (counts || source_.options.record)
      sample_ = pickSample(source_, file.samples());
    if (!counts)
      sample_.reset();
    int64_t count = 0;
    while (file.next())
      count += std::max<int64_t>(countAlts(file), 1);
    for (const std::string_view name : file.contigs())
      chromosomes_.note(name);
    return count;
  }

  void addRecord(const VcfFile &file) {
    isCalled_ = sample_ && file.countAlleles(copies_) && file.passes();
    if (countAlts(file) > 0) {
      for (size_t allele = 1; allele < file.alleles().size(); ++allele)
        if (namesAllele(file.alleles()[allele]))
          addRow(file, allele);
      return;
    }
    // One row would lose the rest of the block, whose bases only the reference has.
    if (isCalled_ && file.reachesPastRef())
      file.place().refuse("this is a gVCF, whose blocks do not name their bases; expand those that "
                          "matter with 'bcftools convert --gvcf2vcf', or call the genotypes");
    addRow(file, std::nullopt);
  }

  void addRow(const VcfFile &file, std::optional<size_t> alt) {
    using Text = Columns::Text;
    pair_.set(file.position(), file.alleles()[0], alt ? Text(file.alleles()[*alt]) : Text());
    const auto copiesOf = [&](std::optional<size_t> allele, char *room) -> Text {
      if (!isCalled_)
        return std::nullopt;
      const uint32_t count = allele ? copies_[*allele] : 0;
      return std::string_view(room, std::to_chars(room, room + kCountDigits, count).ptr);
    };
    const Text row[] = {chromosomes_.usualName(file.chrom()),
                        pair_.position,
                        file.id() == "." ? Text() : file.id(),
                        pair_.first,
                        pair_.second,
                        copiesOf(0, digits_.data()),
                        copiesOf(alt, digits_.data() + kCountDigits)};
    columns_.add(row, file.place());
  }

  const Source &source_;
  Columns columns_;
  Chromosomes chromosomes_;
  std::optional<size_t> sample_; ///< If a field takes its genotypes.
  bool isCalled_ = false;
  SecretVector<uint32_t> copies_;
  SecretVector<char> digits_ = SecretVector<char>(2 * kCountDigits);
  AllelePair pair_;
};

} // namespace

size_t pickSample(const Source &source, std::span<const std::string_view> samples) {
  const std::optional<std::string> &option = source.options.record;
  const Place place = source.at(0);
  if (samples.empty())
    place.refuse("the VCF has no sample, and so no genotypes");
  if (!option && samples.size() > 1)
    place.refuse("the VCF has {} samples; pick one with {} or {} (1 to {})", samples.size(),
                 source.option("record", "NAME"), source.option("record", "NUMBER"),
                 samples.size());
  std::vector<size_t> picked;
  for (size_t number = 1; number <= samples.size(); ++number)
    if (!option || picks(*option, {samples[number - 1], Lines("")}, number))
      picked.push_back(number);
  if (picked.empty())
    place.refuse(
        "there is no sample {}; give a name from the #CHROM line, or a number from 1 to {}",
        quoteName(*option), samples.size());
  if (picked.size() > 1)
    place.refuse("{} {} could mean two samples; write {} or {}", source.option("record"),
                 quoteName(*option), source.option("record", fmt::format("number={}", picked[0])),
                 source.option("record", fmt::format("number={}", picked[1])));
  return picked[0] - 1;
}

void readVcf(const Source &source, Format /*format*/, const plan::Field &field, Sink &sink) {
  const StackWiper wiper;
  VcfReader(source, field.type, sink).read();
}

} // namespace wavegate::values
