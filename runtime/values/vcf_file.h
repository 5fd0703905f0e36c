#pragma once

#include "runtime/values/source.h"

#include <htslib/vcf.h>

namespace wavegate::values {

/// The others stand for any allele that the caller did not see.
inline bool namesAllele(std::string_view alt) { return alt != "<NON_REF>" && alt != "<*>"; }

/// The one that the source's options name, or the only one. Fails if there is no such sample.
[[nodiscard]] size_t pickSample(const Source &source, std::span<const std::string_view> samples);

/// A cursor over the records of a VCF or BCF file, which htslib parses. It fails for a file that is
/// damaged or cut short, also where htslib would read on.
class VcfFile {
public:
  /// If it `takesAllSamples`, any sample that is asked for stands for all, and INFO is always read.
  explicit VcfFile(const Source &source, bool takesAllSamples = false);

  [[nodiscard]] std::span<const std::string_view> samples() const { return samples_; }
  /// Those of the header, and of the records so far.
  [[nodiscard]] std::vector<std::string_view> contigs() const;
  /// 0 if the header does not give it.
  [[nodiscard]] uint64_t lengthOf(std::string_view contig) const;

  /// False at the end. Without a sample, it reads no further than the alleles.
  bool next(std::optional<size_t> sample = {});

  /// The record's line, or its number in a BCF file.
  [[nodiscard]] Place place() const { return source_.at(number_); }
  [[nodiscard]] std::string_view chrom() const { return bcf_seqname(header_.get(), record_.get()); }
  [[nodiscard]] uint64_t position() const { return record_->pos + 1; }
  [[nodiscard]] std::string_view id() const { return record_->d.id; }
  /// REF, and then each ALT.
  [[nodiscard]] std::span<char *const> alleles() const {
    return {record_->d.allele, record_->n_allele};
  }

  /// The rest need a sample.
  [[nodiscard]] uint64_t end() const { return record_->pos + record_->rlen; }
  /// Whether the record has an END past its REF.
  [[nodiscard]] bool reachesPastRef() const;
  /// The size of an ALT allele's SVLEN, if it has one.
  [[nodiscard]] std::optional<uint64_t> structuralLength(size_t allele) const;
  /// Whether neither FILTER nor the sample's FT names a filter that failed.
  [[nodiscard]] bool passes() const;
  [[nodiscard]] bool hasGenotypes() const { return field("GT") != nullptr; }
  /// Counts each allele that the sample's GT names. False if any part of that is missing.
  bool countAlleles(SecretVector<uint32_t> &copies) const;

private:
  /// Wipes what it can, and frees.
  struct Release {
    void operator()(htsFile *file) const;
    void operator()(bcf_hdr_t *header) const;
    void operator()(bcf1_t *record) const;
  };

  void openText();
  void openBinary();
  bool nextLine(std::optional<size_t> sample);
  bool nextBinary(std::optional<size_t> sample);
  void checkAlleles() const;
  bool addAlleles(const bcf_fmt_t &genotypes, size_t sample, SecretVector<uint32_t> &copies) const;
  [[nodiscard]] const bcf_fmt_t *field(const char *key) const;
  [[nodiscard]] static uint8_t *valuesOf(const bcf_fmt_t &format, size_t sample) {
    return format.p + sample * format.size;
  }

  const Source &source_;
  bool takesAllSamples_;
  Lines lines_;
  size_t number_ = 0;
  std::vector<std::string_view> cells_;
  size_t width_ = 0; ///< Of the header's last line.
  SecretVector<char> line_;
  std::vector<std::string_view> samples_;
  size_t sample_ = 0; ///< Among those that htslib has.
  std::unique_ptr<htsFile, Release> binary_;
  std::unique_ptr<bcf_hdr_t, Release> header_;
  std::unique_ptr<bcf1_t, Release> record_;
};

} // namespace wavegate::values
