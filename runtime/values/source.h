#pragma once

#include "runtime/values/input.h"
#include "runtime/values/json.h"
#include "runtime/values/lines.h"
#include "runtime/values/place.h"

namespace wavegate::values {

/// Table is one whose separator is still to be found. Each is the number of a row in
/// formats.cpp, and digests hold these numbers.
enum class Format { Json, JsonLines, Fasta, Fastq, Text, Lines, Csv, Tsv, Spaces, Table, Vcf, Pgs };

/// What starts a comment in FASTA.
constexpr std::string_view kCommentMarks = ";#";
constexpr size_t kLongerThanAWord = 30;
constexpr size_t kLongestPreamble = 1 << 20; ///< As much of a file as shows its format.
constexpr size_t kSampleBytes = 1 << 16;     ///< As much of a text as shows what it holds.

/// What a Document holds.
struct Source {
  Source(SecretText bytes, std::string documentName, InputOptions documentOptions);
  /// One record of `whole`: `part` of its text, from this line on.
  Source(const Source &whole, std::string_view part, size_t line, Format partFormat);

  [[nodiscard]] std::string_view text() const { return unpacked.expose(); }
  [[nodiscard]] Lines lines() const { return Lines(text(), firstLine); }
  [[nodiscard]] Place at(size_t line, size_t column = 0) const { return {name, line, column}; }
  /// An option as a message about this document advises it.
  [[nodiscard]] std::string option(std::string_view optionName, std::string_view value = {}) const;
  [[nodiscard]] std::string formatOption(std::string_view formatName) const {
    return option("input_format", formatName);
  }

  /// The format that the text opens as, where `type` is expected.
  [[nodiscard]] Format usualFormat(const plan::Type &type) const;
  /// The format that was named, or else the usual one.
  /// Fails for a file that cannot be read at all, or that has no records to pick from.
  [[nodiscard]] Format formatFor(const plan::Type &type) const;

  std::string name;
  std::string place = name; ///< For a message about the whole value: a record adds its line.
  size_t firstLine = 1;
  InputOptions options;
  std::optional<Format> format; ///< If it was named.
  SecretText unpacked;
  JsonTree json; ///< Of the text.
};

} // namespace wavegate::values
