// The items of a VCF or BCF file, such as 1:12345:A:G: one for each ALT allele that is carried.
#include "runtime/values/item_readers.h"
#include "runtime/values/readers.h"
#include "runtime/values/sites.h"
#include "runtime/values/vcf_file.h"

#include <fmt/format.h>

namespace wavegate::values {
namespace {

/// What tells one symbolic allele from another at the same place: the length of an insertion, and
/// the end of any other.
std::optional<uint64_t> extentOfSymbolic(const VcfFile &file, size_t allele) {
  const std::string_view alt = file.alleles()[allele];
  if (!alt.starts_with('<'))
    return std::nullopt;
  const std::optional<uint64_t> length = file.structuralLength(allele);
  if (length && isAnyName(alt.substr(1, 3), {"INS"}))
    return length;
  if (isAnyName(alt.substr(1, 3), {"DEL", "DUP", "INV", "CNV"})) {
    // END is that of the longest of several alleles.
    const bool hasSeveral = std::ranges::count_if(file.alleles().subspan(1), namesAllele) > 1;
    if (length && (hasSeveral || !file.reachesPastRef()))
      return file.position() + *length;
    if (!file.reachesPastRef())
      file.place().refuse("a structural variant has neither END nor SVLEN, so it would match any "
                          "other of its kind at this place; add one");
  }
  return file.reachesPastRef() ? std::optional(file.end()) : std::nullopt;
}

class VariantItems {
public:
  explicit VariantItems(ItemSink &sink) : sink_(sink) {}

  void read() {
    const Source &source = sink_.source;
    VcfFile file(source, !source.options.record);
    std::optional<size_t> sample;
    if (source.options.record)
      sample = pickSample(source, file.samples());
    else if (!file.samples().empty())
      sample = 0;
    while (file.next(sample))
      addRecord(file);
    Chromosomes all;
    for (const std::string_view name : file.contigs()) {
      all.note(name);
      if (bareChromosome(name) == "1")
        sink_.list.shape.genomeMark = std::max(sink_.list.shape.genomeMark, file.lengthOf(name));
    }
    // The peer's file could be read the other way, so neither is guessed.
    if (numberedSex_ && !source.format && all.usualName("23") == "X")
      numberedSex_->refuse("chromosomes 23 and 24 could be PLINK's X and Y; name them so, as with "
                           "'plink --output-chr MT', or give {} to keep the numbers",
                           source.formatOption("vcf"));
  }

private:
  template <typename... Args>
  std::string_view keep(fmt::format_string<Args...> format, Args &&...args) {
    text_.clear();
    fmt::format_to(std::back_inserter(text_), format, std::forward<Args>(args)...);
    return {sink_.list.keep({text_.data(), text_.size()}).data(), text_.size()};
  }

  void addRecord(const VcfFile &file) {
    const bool hasGenotypes = !file.samples().empty() && file.hasGenotypes();
    if (hasGenotypes)
      file.countAlleles(copies_);
    for (size_t allele = 1; allele < file.alleles().size(); ++allele) {
      // A '*' only repeats a deletion that another record has.
      const std::string_view alt = file.alleles()[allele];
      if (!namesAllele(alt) || alt == "*" || (hasGenotypes && copies_[allele] == 0))
        continue;
      pair_.set(file.position(), file.alleles()[0], alt);
      const std::string_view chrom = bareChromosome(file.chrom());
      if (!numberedSex_ && (chrom == "23" || chrom == "24"))
        numberedSex_ = file.place();
      const std::string_view second = pair_.second.value_or("");
      const std::optional<uint64_t> extent = extentOfSymbolic(file, allele);
      const std::string_view item =
          extent ? keep("{}:{}:{}:{}:{}", chrom, pair_.position, pair_.first, second, *extent)
                 : keep("{}:{}:{}:{}", chrom, pair_.position, pair_.first, second);
      requireUtf8(item, "the record", file.place());
      std::string_view row;
      if (sink_.options.keepsRows) {
        row = hasGenotypes ? keep("{}\t{}\t{}\t{}\t{}\t{}\t{}", chrom, pair_.position, file.id(),
                                  pair_.first, second, copies_[0], copies_[allele])
                           : keep("{}\t{}\t{}\t{}\t{}\tNA\tNA", chrom, pair_.position, file.id(),
                                  pair_.first, second);
        requireUtf8(row, "the record", file.place());
      }
      sink_.add(item, row, file.place());
    }
  }

  ItemSink &sink_;
  std::optional<Place> numberedSex_; ///< The first item on chromosome 23 or 24.
  AllelePair pair_;
  SecretVector<uint32_t> copies_;
  SecretVector<char> text_;
};

} // namespace

void readVariantItems(ItemSink &sink) {
  ItemList &list = sink.list;
  list.shape.kind = ItemShape::Kind::Variant;
  list.header = "chrom\tpos\tid\tref\talt\tref_count\talt_count";
  VariantItems(sink).read();
}

} // namespace wavegate::values
