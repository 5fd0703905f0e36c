// The items of a VCF or BCF file, such as 1:12345:A:G: one for each ALT allele that is carried.
#include "runtime/values/item_readers.h"
#include "runtime/values/readers.h"
#include "runtime/values/sites.h"
#include "runtime/values/vcf_file.h"

#include <fmt/format.h>

namespace wavegate::values {
namespace {

class VariantItems {
public:
  explicit VariantItems(ItemSink &sink) : sink_(sink) {}

  /// Returns whether the file's names of chromosomes meant what was assumed.
  bool read() {
    const Source &source = sink_.source;
    VcfFile file(source, !source.options.record);
    std::optional<size_t> sample;
    if (source.options.record)
      sample = pickSample(source, file.samples());
    else if (!file.samples().empty())
      sample = 0;
    while (file.next(sample))
      addRecord(file);
    const Chromosomes assumed = chromosomes_;
    const std::vector<std::string_view> names = file.contigs();
    for (const std::string_view name : names)
      chromosomes_.note(name);
    for (const std::string_view name : names)
      if (chromosomes_.usualName(name) == "1")
        sink_.list.shape.genomeMark = std::max(sink_.list.shape.genomeMark, file.lengthOf(name));
    return std::ranges::all_of(names, [&](std::string_view name) {
      return assumed.usualName(name) == chromosomes_.usualName(name);
    });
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
      const std::string_view chrom = chromosomes_.usualName(file.chrom());
      const std::string_view second = pair_.second.value_or("");
      // Only its end tells one <DEL> from another at the same place.
      const std::string_view item =
          alt.starts_with('<') && file.reachesPastRef()
              ? keep("{}:{}:{}:{}:{}", chrom, pair_.position, pair_.first, second, file.end())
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
  Chromosomes chromosomes_;
  AllelePair pair_;
  SecretVector<uint32_t> copies_;
  SecretVector<char> text_;
};

} // namespace

void readVariantItems(ItemSink &sink) {
  ItemList &list = sink.list;
  list.shape.kind = ItemShape::Kind::Variant;
  list.header = "chrom\tpos\tid\tref\talt\tref_count\talt_count";
  for (VariantItems reader(sink); !reader.read(); list.rows.clear())
    list.items.clear();
}

} // namespace wavegate::values
