// The readers of the formats. Each fails, with the line, if the file does not have
// the shape of its type, or could be read in two ways.
#pragma once

#include "runtime/values/sink.h"
#include "runtime/values/source.h"

#include <functional>

namespace wavegate::values {

/// What a file holds: gzip is inflated, UTF-16 becomes UTF-8, and a byte-order mark goes. Fails for
/// damage, and for the other compressions and binary formats that it knows.
[[nodiscard]] SecretText unpack(SecretText bytes, size_t limit, const Place &place);
/// Fails for alignments and annotated sequences, whose labels would pass for letters.
void refuseOtherFormats(std::string_view text, const Source &source, const Place &place);

/// One sequence of a FASTA or FASTQ file. It points into its source.
struct Record {
  std::string_view header; ///< Less its '>' or '@'.
  Lines body;              ///< The lines of letters.
  size_t line = 0;         ///< The header's.
  std::string_view text;   ///< All of its lines.

  [[nodiscard]] std::string_view name() const {
    return header.substr(0, header.find_first_of(" \t"));
  }
};

/// Whether `option` asks for a record. A bare number may be a name too, as chromosomes' are.
[[nodiscard]] bool picks(std::string_view option, const Record &record, size_t number);
/// Passes on each record, or only the one that the source's options pick.
void forEachRecord(const Source &source, Format format,
                   const std::function<void(const Record &)> &take);
/// Adds a record's letters. Fails for any other sign but a blank and a final '*'.
void readLetters(const Source &source, const Record &record, Letters &letters);
/// One record for a text, and every record for a list of texts.
void readSequence(const Source &source, Format format, const plan::Field &field, Sink &sink);
void readJson(const Source &source, Format format, const plan::Field &field, Sink &sink);

/// Every byte but one final line end.
[[nodiscard]] std::string_view literalText(const Source &source);
void readPlainText(const Source &source, Format format, const plan::Field &field, Sink &sink);
/// Fails if `text`, taken for Char as it is, would differ from the sequence that it seems to hold.
/// Among many names one may well look like a short sequence, so one that `isListed` fails only if
/// that is clear. Returns whether it could be a sequence.
bool vetText(std::string_view text, bool isListed, const Source &source, const Place &place);
[[noreturn]] void refuseSequence(bool isListed, const Source &source, const Place &place);
/// Spelling::refusal, for a Sink::hasRawSequence. Empty if an option takes texts as they are.
[[nodiscard]] std::string refusalBesideSequence(const Source &source, const Type &type);

/// Whether the type is a list of scalars or texts, a matrix, a flat struct, or a list of those.
[[nodiscard]] bool suitsTable(const Type &type);
void readTable(const Source &source, Format format, const plan::Field &field, Sink &sink);
/// Whether the separator and the header are the usual ones; see Header::isUsual.
[[nodiscard]] bool isUsualTable(const Source &source, const plan::Field &field);

[[nodiscard]] bool isBcf(std::string_view bytes);
/// Whether the bytes start with the signature of VCF or of BCF.
[[nodiscard]] bool startsAsVcf(std::string_view bytes);
[[nodiscard]] bool hasVcfHeader(Lines lines);
[[nodiscard]] bool opensVcf(Lines lines, const Type &type);
void readVcf(const Source &source, Format format, const plan::Field &field, Sink &sink);
[[nodiscard]] bool opensPgs(Lines lines, const Type &type);
void readPgs(const Source &source, Format format, const plan::Field &field, Sink &sink);

/// Whether each line is one struct of the field's list, and not a whole value.
[[nodiscard]] bool listsStructs(const Source &source, const plan::Field &field);
/// What is particular to one format.
struct FormatRow {
  std::string_view name; ///< Empty if no option can name it.
  bool (*suits)(const Type &);
  void (*read)(const Source &, Format, const plan::Field &, Sink &);
  /// Tells the format by its first lines, if it has a signature.
  bool (*opens)(Lines, const Type &) = nullptr;
  /// Splits a file of named sequences; null for any other format.
  decltype(&values::forEachRecord) forEachRecord = nullptr;
};
[[nodiscard]] const FormatRow &rowOf(Format format);
/// Fails with Fault::Usage if there is none.
[[nodiscard]] Format formatNamed(const std::string &name);
[[nodiscard]] std::optional<Format> formatOpening(const Lines &lines, const Type &type);

/// A party's only field, or a struct of all of them with no name.
[[nodiscard]] plan::Field wholeOf(std::span<const plan::Field> fields);

} // namespace wavegate::values
