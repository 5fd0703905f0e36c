#include "runtime/support/encoding.h"
#include "runtime/values/hts_stream.h"
#include "runtime/values/readers.h"

#include <htslib/hts.h>
#define ZLIB_CONST
#include <zlib.h>

#include <climits>
#include <list>
#include <ranges>
#include <utility>

namespace wavegate::values {
namespace {

htsFormat recognise(std::string_view bytes) {
  const StackWiper wiper;
  htsFormat format{};
  hFILE *stream = streamOf(bytes.substr(0, PIPE_BUF));
  hts_detect_format(stream, &format);
  wipe(stream);
  hclose_abruptly(stream);
  return format;
}

using Take = std::function<void(std::string_view)>;

void inflateBgzf(std::string_view packed, const Place &place, const Take &take) {
  constexpr size_t kZerosOfEndBlock = 9;
  const auto close = [](BGZF *file) {
    wipe(file);
    bgzf_close(file);
  };
  packed = packed.substr(0, packed.find_last_not_of('\0') + 1 + kZerosOfEndBlock);
  const std::unique_ptr<BGZF, decltype(close)> file(bgzf_hopen(streamOf(packed), "r"));
  if (!file)
    throw std::bad_alloc();
  SecretVector<char> piece(BGZF_MAX_BLOCK_SIZE);
  ssize_t count = 0;
  while ((count = bgzf_read(file.get(), piece.data(), piece.size())) > 0)
    take({piece.data(), static_cast<size_t>(count)});
  if (count < 0 || !file->last_block_eof)
    place.refuse("damaged bgzip file: {}; copy it again",
                 count < 0 ? "a block is wrong or cut short" : "it is cut short of its end block");
}

/// zlib keeps the latest 32 KiB of its output in memory of its own.
void *allocateWiped(void *memory, unsigned count, unsigned size) try {
  return static_cast<std::list<SecretVector<char>> *>(memory)
      ->emplace_back(size_t{count} * size)
      .data();
} catch (const std::bad_alloc &) {
  return nullptr;
}

/// Passes on the contents of each member, piece by piece. Zeros may follow the last, as on a tape.
void inflateGzip(std::string_view packed, const Place &place, const Take &take) {
  constexpr int kGzipOnly = 16;
  std::list<SecretVector<char>> memory;
  z_stream stream{.zalloc = allocateWiped, .zfree = [](void *, void *) {}, .opaque = &memory};
  SecretVector<char> piece(1 << 16);
  for (int status = inflateInit2(&stream, MAX_WBITS + kGzipOnly); status != Z_MEM_ERROR;) {
    if (status == Z_STREAM_END && packed.find_first_not_of('\0') == std::string_view::npos)
      return;
    if (status == Z_STREAM_END)
      inflateReset(&stream);
    else if (status != Z_OK)
      place.refuse("damaged gzip file: {}", stream.msg != nullptr ? stream.msg : "it is cut short");
    if (stream.total_in == 0 && packed.size() > 16 && (packed[3] & 4) != 0 &&
        packed.substr(12, 2) == "BC")
      return inflateBgzf(packed, place, take);
    stream.next_in = reinterpret_cast<const Bytef *>(packed.data());
    stream.avail_in = packed.size();
    stream.next_out = reinterpret_cast<Bytef *>(piece.data());
    stream.avail_out = piece.size();
    status = inflate(&stream, Z_NO_FLUSH);
    packed.remove_prefix(packed.size() - stream.avail_in);
    take({piece.data(), piece.size() - stream.avail_out});
  }
  throw std::bad_alloc();
}

void refuseBinaryFormats(std::string_view bytes, const Place &place) {
  constexpr size_t kTarMagicAt = 256;
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xd0\xcf\x11\xe0"))
    place.refuse("this is a spreadsheet or a zip archive; save it as CSV, or unpack it");
  if (bytes.size() > kTarMagicAt && bytes.substr(kTarMagicAt, 6) == std::string_view("\0ustar", 6))
    place.refuse("this is a tar archive; unpack it first");
  const htsFormat found = recognise(bytes);
  if (found.format == bam || found.format == cram || found.format == bcf ||
      found.compression != no_compression) {
    const std::unique_ptr<char, decltype(&free)> name(hts_format_description(&found), free);
    place.refuse("this cannot be read, as it is {}; {}", name ? name.get() : "",
                 found.format == bam || found.format == cram ? "convert it to FASTA" : "unpack it");
  }
}

} // namespace

SecretText unpack(SecretText bytes, size_t limit, const Place &place) {
  size_t size = 0;
  const auto measure = [&](std::string_view piece) {
    if (size == 0 && startsAsVcf(piece))
      limit = kMaxVcfBytes;
    size += piece.size();
    if (size > limit)
      place.refuse("it holds more than the limit of {} MiB", limit >> 20);
  };
  if (!bytes.expose().starts_with("\x1f\x8b")) {
    measure(bytes.expose());
  } else {
    // Measuring first, a file past the limit takes no memory, and growth leaves no copies.
    const SecretText packed = std::exchange(bytes, {});
    inflateGzip(packed.expose(), place, measure);
    bytes.reserve(size);
    inflateGzip(packed.expose(), place, [&](std::string_view piece) { bytes.append(piece); });
  }
  if (!holdsAny(bytes.expose().substr(0, 1), ">[{") && !isBcf(bytes.expose()))
    refuseBinaryFormats(bytes.expose(), place);
  if (isMarkedUtf16(bytes.expose()) && bytes.expose().size() > kMaxUtf16Bytes)
    place.refuse("it is larger than the limit of {} MiB for UTF-16; save it as UTF-8",
                 kMaxUtf16Bytes >> 20);
  bytes = decodeText(std::move(bytes));
  if (isMarkedUtf16(bytes.expose()))
    place.refuse("damaged UTF-16; save the file again, as UTF-8");
  return bytes;
}

void refuseOtherFormats(std::string_view text, const Source &source, const Place &place) {
  // How each starts its first line.
  constexpr std::pair<const char *, std::string_view> kSignatures[] = {
      {"Clustal", "CLUSTAL|MUSCLE (|PROBCONS"},
      {"Stockholm", "# STOCKHOLM"},
      {"NEXUS", "#NEXUS"},
      {"MEGA", "#MEGA|#mega"},
      {"MAF", "##maf"},
      {"VCF", "#CHROM|##contig=|##INFO=|##FILTER=|##FORMAT="},
      {"GFF", "##gff"},
      {"MSF", "PileUp|!!AA_|!!NA_"},
      {"GenBank", "LOCUS "},
      {"EMBL or UniProt", "ID   "},
      {"PIR", ">P1;|>F1;|>D1;|>DL;|>DC;|>RL;|>RC;|>N1;|>N3;|>XX;"}};
  const Lines first = Lines(text).skip();
  const std::string_view line = first.line();
  const std::string_view second = Lines(first).advance().skip().line();
  const htsExactFormat found = holdsAny(line, "\t#") ? recognise(first.rest()).format : text_format;
  const char *format = found == sam ? "SAM" : found == vcf ? "VCF" : nullptr;
  for (const auto &[name, starts] : kSignatures)
    for (const auto start : std::views::split(starts, '|'))
      if (!second.empty() && line.starts_with(std::string_view(start.begin(), start.end())))
        format = name;
  // PHYLIP has only the numbers of sequences and of sites.
  if (holdsAny(line, " \t") && line.find_first_not_of("0123456789 \t") == std::string_view::npos &&
      std::ranges::any_of(second, isLetter))
    format = "PHYLIP";
  if (format != nullptr)
    place.refuse("this is in {} format; convert it to FASTA, or give {} to compare its labels too",
                 format, source.formatOption("text"));
}

} // namespace wavegate::values
