#pragma once

#include "runtime/plan/type.h"
#include "runtime/support/packed_bits.h"

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

/// Turns a party's input file into bits. docs/inputs.md gives the forms.
///
/// Everything here fails with an Error that names the document and a line or a JSON path. A message
/// may quote one letter or key: it is for the input's owner, and must not go to the other party.
namespace wavegate::values {

/// Of a file, both as stored and as inflated. A human chromosome fits.
constexpr size_t kMaxFileBytes = size_t{256} << 20;
/// Of a VCF or BCF file, as inflated. The variants of a human genome fit, with their notes.
constexpr size_t kMaxVcfBytes = size_t{2} << 30;
/// It is held twice while it is converted.
constexpr size_t kMaxUtf16Bytes = size_t{64} << 20;

/// The parser holds several copies of a string while it reads that.
constexpr size_t kMaxJsonStringBytes = size_t{64} << 20;
constexpr size_t kMaxJsonValues = 1 << 25;
constexpr size_t kMaxJsonDepth = 256;

/// CSV and TSV have that limit on values, and these.
constexpr size_t kMaxCommentLines = 1 << 20;
constexpr size_t kMaxColumns = 1 << 20;

/// Of one party, for a run on each.
constexpr size_t kMaxRecords = 1 << 22;

/// Of one party's input.
constexpr int64_t kMaxInputBits = int64_t{1} << 31;

struct InputOptions {
  /// Picks one record of a FASTA or FASTQ file, or one sample of a VCF, by name or by number from
  /// 1. An error for any other kind of file.
  std::optional<std::string> record;
  /// Fills each text up to its type's length with this letter, which it must not hold. A text then
  /// sets no size.
  std::optional<char> pad;
  /// Names the form of a file whose content could be of two: json, jsonl, fasta, fastq, text,
  /// lines, csv, tsv, spaces, vcf or pgs. Any other name is a Fault::Usage.
  std::optional<std::string> format;
  /// Whether a table's first row names its columns, where its content leaves that open.
  std::optional<bool> header;
  /// "alice" or "bob", if messages are to advise the options of that party alone.
  std::string party;
  /// Refuses a text in JSON, as a string or a list of letters, that could hold a sequence.
  bool doubtsStrings = false;
  /// Some text in this JSON was put in capitals, as FASTA is.
  bool hasSequence = false;
  size_t maxBytes = kMaxFileBytes; ///< Of anything but a VCF.
};

/// What InputOptions::format may name.
[[nodiscard]] std::vector<std::string> formatNames();

struct Source;

/// One party's input, read once. What it means depends on the fields that it is read for.
/// Copies share the contents, which never change.
class Document {
public:
  /// No input, which suits only a party with no fields.
  Document() = default;
  /// Reads a file, or standard input for "-". Fails if it is unreadable, too large or damaged gzip.
  [[nodiscard]] static Document load(const std::filesystem::path &path, InputOptions options = {});
  /// Takes what a file would hold; `name` stands for it in messages.
  [[nodiscard]] static Document fromBytes(std::string_view bytes, std::string name,
                                          InputOptions options = {});

  [[nodiscard]] std::optional<char> pad() const;

  /// For this library's own use. Null for no input.
  [[nodiscard]] const Source *source() const { return source_.get(); }

private:
  friend class RecordList;
  explicit Document(std::shared_ptr<const Source> source) : source_(std::move(source)) {}

  std::shared_ptr<const Source> source_;
};

/// How a party's texts were read. Only a sequence is put in capitals and loses a final '*', so the
/// same letters could differ between the parties.
struct Spelling {
  bool isSequence = false; ///< It follows from the format alone, so the peer may know it.
  std::string refusal;     ///< Why a text cannot meet a sequence, or empty. It is secret.
};

/// The sizes that the document fixes: an array whose length depends on one size gives that size.
/// `fields` are one party's (see plan::fieldsOf) and may be an outline, whose widths and other
/// lengths are not looked at; kinds, names and alphabets must be right. A size used only inside
/// an empty array is left out, as is one for which several values make the array empty. Fails if
/// the shape is wrong, no size gives a length, or two uses of a size disagree. It adds to
/// `spelling`.
///
/// The bound of a Bounded sets no size that is `given`, and fails if the list passes it. Any other
/// size that only bounds use gets the least value at which the lists fit.
[[nodiscard]] plan::SizeValues inferSizes(const Document &document,
                                          std::span<const plan::Field> fields,
                                          std::span<const std::string> sizeNames,
                                          Spelling *spelling = nullptr,
                                          const plan::SizeValues &given = {});

/// Whether the type has a Bounded whose bound no file sets, so that its length is a secret.
[[nodiscard]] bool hidesLength(const plan::Type &type, std::span<const std::string> sizeNames,
                               const plan::SizeValues &given);

/// The bits of one party's `fields`. `sizes` has a value for each of `sizeNames`, in order.
/// Fails if a shape, a length or a value does not suit its type, or if a text holds the program's
/// `filling` anywhere but at its end.
[[nodiscard]] SecretBits encode(const Document &document, std::span<const plan::Field> fields,
                                std::span<const std::string> sizeNames,
                                std::span<const int64_t> sizes, std::optional<char> filling = {});
[[nodiscard]] PackedBits encodePacked(const Document &document, std::span<const plan::Field> fields,
                                      std::span<const std::string> sizeNames,
                                      std::span<const int64_t> sizes,
                                      std::optional<char> filling = {});

} // namespace wavegate::values
