// htslib's own reader of text would look for an index, so it gets the header and each line from
// here. Of a line it gets one sample and no notes, which is faster and leaves it less to keep.
#include "runtime/values/vcf_file.h"

#include "runtime/values/columns.h"
#include "runtime/values/hts_stream.h"
#include "runtime/values/readers.h"

#include <charconv>
#include <htslib/hts_endian.h>

#include <utility>

namespace wavegate::values {
namespace {

namespace vcf_column {
enum : size_t { Chrom, Pos, Id, Ref, Alt, Qual, Filter, Info, Format, FirstSample };
}

constexpr std::string_view kFixedTitles = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO";

/// htslib leaves a copy behind when a buffer grows, so each starts with room for any usual record.
constexpr size_t kRecordRoom = 1 << 16;

template <typename Size>
void makeRoom(char *&buffer, Size &size) {
  buffer = static_cast<char *>(calloc(kRecordRoom, 1));
  if (buffer == nullptr)
    throw std::bad_alloc();
  size = kRecordRoom;
}

template <typename Element>
void wipeBuffer(Element *buffer, size_t count) {
  if (buffer != nullptr)
    sodium_memzero(buffer, count * sizeof(Element));
}

void splitAtTabs(std::string_view line, std::vector<std::string_view> &cells) {
  cells.clear();
  for (size_t tab = 0; tab != std::string_view::npos && cells.size() <= kMaxColumns;
       line.remove_prefix(tab + 1))
    cells.push_back(line.substr(0, tab = line.find('\t')));
}

/// htslib fills a table up to the largest IDX, whatever that is.
void checkIndices(std::string_view header, const Place &place) {
  constexpr std::string_view kKey = "IDX";
  constexpr size_t kMostDigits = 7;
  for (size_t at = 0; (at = header.find(kKey)) != std::string_view::npos;) {
    header.remove_prefix(
        std::min(header.find_first_not_of("=\"+ ", at + kKey.size()), header.size()));
    if (takeDigits(header).size() > kMostDigits)
      place.refuse("damaged header: an IDX is too large");
  }
}

/// Removes a part of a BCF file, which starts with `count` lengths that add up to the rest of it.
std::string_view takeFrame(std::string_view &bytes, size_t count, const Place &place) {
  size_t size = count * sizeof(uint32_t);
  for (size_t i = 0; i < count && size <= bytes.size(); ++i)
    size += le_to_u32(reinterpret_cast<const uint8_t *>(bytes.data()) + i * sizeof(uint32_t));
  if (size > bytes.size())
    place.refuse("damaged BCF file: it is cut short; copy it again");
  return std::exchange(bytes, bytes.substr(size)).substr(0, size);
}

bool namesNoFailure(std::string_view filter) { return isAnyName(filter, {"PASS", ".", ""}); }

} // namespace

bool isBcf(std::string_view bytes) { return bytes.starts_with("BCF\2"); }

bool startsAsVcf(std::string_view bytes) {
  return isBcf(bytes) || bytes.starts_with("##fileformat=VCF");
}

bool opensVcf(Lines lines, const Type &type) { return suitsColumns(type) && hasVcfHeader(lines); }

bool hasVcfHeader(Lines lines) {
  const bool isMarked = startsAsVcf(lines.line());
  while (!isMarked && lines.line().starts_with("##"))
    lines.advance().skip();
  return isMarked || lines.line().starts_with(kFixedTitles);
}

void VcfFile::Release::operator()(htsFile *file) const {
  wipe(file->fp.bgzf);
  hts_close(file);
}

void VcfFile::Release::operator()(bcf_hdr_t *header) const {
  wipeBuffer(header->mem.s, header->mem.m);
  bcf_hdr_destroy(header);
}

void VcfFile::Release::operator()(bcf1_t *record) const {
  wipeBuffer(record->shared.s, record->shared.m);
  wipeBuffer(record->indiv.s, record->indiv.m);
  wipeBuffer(record->d.id, record->d.m_id);
  wipeBuffer(record->d.als, record->d.m_als);
  wipeBuffer(record->d.flt, record->d.m_flt);
  bcf_empty(record);
  wipeBuffer(record, 1);
  bcf_destroy(record);
}

VcfFile::VcfFile(const Source &source, bool takesAllSamples)
    : source_(source), takesAllSamples_(takesAllSamples), lines_(source.lines()),
      record_(bcf_init()) {
  if (!record_)
    throw std::bad_alloc();
  silenceHtslib();
  isBcf(source.text()) ? openBinary() : openText();
  makeRoom(record_->shared.s, record_->shared.m);
  makeRoom(record_->indiv.s, record_->indiv.m);
  makeRoom(record_->d.id, record_->d.m_id);
  makeRoom(record_->d.als, record_->d.m_als);
  makeRoom(header_->mem.s, header_->mem.m);
}

void VcfFile::openText() {
  // Other keys are left undefined, so that htslib takes their values as they are.
  std::string header = "##fileformat=VCFv4.2\n"
                       "##INFO=<ID=END,Number=1,Type=Integer,Description=\"\">\n";
  for (; lines_.skip().line().starts_with("##") || lines_.line().starts_with("\"##");
       lines_.advance())
    if (lines_.line().starts_with("##contig="))
      header.append(lines_.line()) += '\n';
  number_ = lines_.number();
  if (lines_.done() || lines_.rest() == lines_.untrimmed())
    source_.at(0).refuse("the VCF ends within its header, so it is cut short; copy it again");
  splitAtTabs(lines_.line(), cells_);
  width_ = cells_.size();
  if (!lines_.line().starts_with(kFixedTitles) ||
      (width_ > vcf_column::Format && cells_[vcf_column::Format] != "FORMAT"))
    place().refuse("expected the header's last line, with tabs between #CHROM, POS, ID, REF, ALT, "
                   "QUAL, FILTER, INFO, FORMAT and the samples");
  if (width_ > kMaxColumns)
    place().refuse("the VCF has more than the limit of {} columns", kMaxColumns);
  samples_.assign(cells_.begin() + std::min<size_t>(vcf_column::FirstSample, width_), cells_.end());
  lines_.advance();
  checkIndices(header, source_.at(0));
  header.append(kFixedTitles) += "\tFORMAT\tsample";
  for (size_t other = 1; takesAllSamples_ && other < samples_.size(); ++other)
    header += fmt::format("\t{}", other);
  header += '\n';
  if (header_.reset(bcf_hdr_init("r")); !header_)
    throw std::bad_alloc();
  if (bcf_hdr_parse(header_.get(), header.data()) != 0)
    source_.at(0).refuse("damaged header: its ##contig lines cannot be read");
}

void VcfFile::openBinary() {
  constexpr std::string_view kMagic = "BCF\2\2";
  const Place whole = source_.at(0);
  // This also keeps htslib from taking the bytes for a format that sends it elsewhere.
  if (!source_.text().starts_with(kMagic))
    whole.refuse("only BCF 2.2 can be read; convert it with 'bcftools view'");
  std::string_view rest = source_.text().substr(kMagic.size());
  checkIndices(takeFrame(rest, 1, whole), whole);
  while (!rest.empty())
    takeFrame(rest, 2, whole);
  hFILE *stream = streamOf(source_.text());
  if (binary_.reset(hts_hopen(stream, "input", "r")); !binary_) {
    wipe(stream);
    hclose_abruptly(stream);
    throw std::bad_alloc();
  }
  if (header_.reset(bcf_hdr_read(binary_.get())); !header_)
    whole.refuse("damaged BCF file: its header cannot be read");
  samples_.assign(header_->samples, header_->samples + bcf_hdr_nsamples(header_));
}

std::vector<std::string_view> VcfFile::contigs() const {
  std::vector<std::string_view> names;
  for (const bcf_idpair_t &contig : std::span(header_->id[BCF_DT_CTG], header_->n[BCF_DT_CTG]))
    if (contig.key != nullptr)
      names.emplace_back(contig.key);
  return names;
}

uint64_t VcfFile::lengthOf(std::string_view contig) const {
  const int number = bcf_hdr_name2id(header_.get(), std::string(contig).c_str());
  return number < 0 ? 0 : header_->id[BCF_DT_CTG][number].val->info[0];
}

bool VcfFile::next(std::optional<size_t> sample) {
  if (!(binary_ ? nextBinary(sample) : nextLine(sample)))
    return false;
  bcf_unpack(record_.get(), sample ? BCF_UN_FLT | BCF_UN_FMT : BCF_UN_STR);
  checkAlleles();
  return true;
}

bool VcfFile::nextBinary(std::optional<size_t> sample) {
  ++number_;
  sample_ = sample.value_or(0);
  const int status = bcf_read(binary_.get(), header_.get(), record_.get());
  if (status < -1 || (status == 0 && record_->n_fmt > 0 && record_->n_sample != samples_.size()))
    source_.at(0).refuse("damaged BCF file: record {} cannot be read", number_);
  return status == 0;
}

bool VcfFile::nextLine(std::optional<size_t> sample) {
  using namespace vcf_column;
  if (lines_.skip().done())
    return false;
  number_ = lines_.number();
  if (lines_.line().starts_with('#'))
    place().refuse("a header among the records; join files with 'bcftools concat'");
  splitAtTabs(lines_.line(), cells_);
  if (cells_.size() != width_)
    place().refuse("the record has {} of the header's {} columns, between tabs{}", cells_.size(),
                   width_, cells_.size() < width_ ? "; the file may be cut short" : "");
  // A cut within the last cell leaves a valid record, unless that cell can only be a pair.
  if (const std::string_view last = cells_.back();
      lines_.rest() == lines_.untrimmed() &&
      (samples_.empty() || cells_[vcf_column::Format] != "GT" || last.size() != 3))
    place().refuse("the last line has no line end, so the file may be cut short; copy it again, or "
                   "end the line if it is whole");
  lines_.advance();
  if (!consistsOf(cells_[Pos], isDigit))
    place().refuse("POS must be in plain digits");
  line_.clear();
  const auto pass = [&](std::string_view cell) {
    if (cell.empty())
      place().refuse("a column is empty; a VCF has '.' for a missing value");
    line_.insert(line_.end(), cell.begin(), cell.end());
    line_.push_back('\t');
  };
  for (const size_t column : {Chrom, Pos, Id, Ref, Alt})
    pass(cells_[column]);
  if (sample || takesAllSamples_) {
    const bool hasEnd =
        cells_[Info].find("END=") != std::string_view::npos || holdsAny(cells_[Alt], "<");
    for (const std::string_view cell : {{"."}, cells_[Filter], hasEnd ? cells_[Info] : "."})
      pass(cell);
  }
  if (sample) {
    pass(cells_[vcf_column::Format]);
    std::ranges::for_each(std::span(cells_).subspan(FirstSample + (takesAllSamples_ ? 0 : *sample),
                                                    takesAllSamples_ ? samples_.size() : 1),
                          pass);
  }
  line_.back() = '\0';
  // Later versions of htslib read a few bytes past the end, and would reallocate to do so.
  kstring_t text{.l = line_.size() - 1};
  line_.resize(line_.size() + 2 * sizeof(uint64_t));
  text.m = line_.size();
  text.s = line_.data();
  if (vcf_parse(&text, header_.get(), record_.get()) != 0)
    place().refuse("the record is not valid VCF: {}",
                   sample ? "check its FILTER and FORMAT, and that GT is like 0/1, and not a date"
                          : "check its CHROM and POS");
  return true;
}

void VcfFile::checkAlleles() const {
  // htslib gives "." for an allele that is empty.
  for (const std::string_view allele : alleles())
    if (allele == "." || allele.empty() || holdsAny(allele, "\" "))
      place().refuse("an allele is empty, or has a quote or a space in it");
}

const bcf_fmt_t *VcfFile::field(const char *key) const {
  return bcf_get_fmt(header_.get(), record_.get(), key);
}

bool VcfFile::reachesPastRef() const {
  return record_->rlen > std::ssize(std::string_view(alleles()[0]));
}

std::optional<uint64_t> VcfFile::structuralLength(size_t allele) const {
  const bcf_info_t *info = bcf_get_info(header_.get(), record_.get(), "SVLEN");
  if (info == nullptr || info->len <= 0)
    return std::nullopt;
  int64_t length = 0;
  if (info->type == BCF_BT_CHAR) { // As from text, whose ##INFO lines are not read.
    std::string_view rest(reinterpret_cast<const char *>(info->vptr), info->len);
    for (size_t i = 1; i < allele; ++i)
      rest.remove_prefix(rest.find(',') + 1);
    std::from_chars(rest.data(), rest.data() + rest.size(), length);
  } else if (info->type >= BCF_BT_INT8 && info->type <= BCF_BT_INT32) {
    const size_t shift = bcf_type_shift[info->type];
    uint8_t *next = nullptr;
    length = bcf_dec_int1(info->vptr + ((std::min<size_t>(allele, info->len) - 1) << shift),
                          info->type, &next);
    // The eight lowest values of a width mark missing ones.
    length = length < 8 - (int64_t{1} << ((8 << shift) - 1)) ? 0 : length;
  }
  const auto size = static_cast<uint64_t>(length);
  return length == 0 ? std::nullopt : std::optional(length < 0 ? 0 - size : size);
}

bool VcfFile::passes() const {
  for (const int filter : std::span(record_->d.flt, record_->d.n_flt))
    if (!namesNoFailure(bcf_hdr_int2id(header_, BCF_DT_ID, filter)))
      return false;
  const bcf_fmt_t *own = field("FT");
  if (own == nullptr || own->type != BCF_BT_CHAR)
    return true;
  const std::string_view padded(reinterpret_cast<const char *>(valuesOf(*own, sample_)), own->size);
  // BCF's missing string is one byte that is no letter.
  return namesNoFailure(padded.substr(0, padded.find_first_of({"\0\a", 2})));
}

bool VcfFile::countAlleles(SecretVector<uint32_t> &copies) const {
  copies.assign(record_->n_allele, 0);
  const bcf_fmt_t *genotypes = field("GT");
  if (genotypes == nullptr || genotypes->n == 0)
    return false;
  if (genotypes->type < BCF_BT_INT8 || genotypes->type > BCF_BT_INT32)
    place().refuse("damaged BCF file: GT does not hold integers");
  if (!takesAllSamples_)
    return addAlleles(*genotypes, sample_, copies);
  bool isWhole = true;
  for (size_t sample = 0; sample < samples_.size(); ++sample)
    isWhole &= addAlleles(*genotypes, sample, copies);
  return isWhole;
}

bool VcfFile::addAlleles(const bcf_fmt_t &genotypes, size_t sample,
                         SecretVector<uint32_t> &copies) const {
  bool isWhole = true;
  uint8_t *next = valuesOf(genotypes, sample);
  for (int ploidy = 0; ploidy < genotypes.n; ++ploidy) {
    const int64_t code = bcf_dec_int1(next, genotypes.type, &next);
    // Such a code ends a genotype that is shorter than another sample's.
    if (code < 0)
      return isWhole && ploidy > 0;
    if (bcf_gt_is_missing(code))
      isWhole = false;
    else if (bcf_gt_allele(code) >= std::ssize(copies))
      place().refuse("GT names an allele that the record does not have");
    else
      ++copies[bcf_gt_allele(code)];
  }
  return isWhole;
}

} // namespace wavegate::values
