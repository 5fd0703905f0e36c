#pragma once

#include "runtime/support/secret.h"
#include "runtime/values/shapes.h"

#include <array>
#include <span>
#include <string>

namespace wavegate::values {

/// Gathers a text: bytes for Char, or the codes of an alphabet's letters, in either case.
class Letters {
public:
  /// `type` is that of one letter, and must outlive this. Unless `areKept`, they are only counted.
  /// A sequence has no spaces, and its Char has only '*' and letters, which it puts in upper case.
  Letters(const Type &type, bool areKept, bool isSequence = false);

  /// Negative if the type lacks the letter.
  [[nodiscard]] int codeOf(uint8_t letter) const { return table_[letter]; }
  void expect(size_t most) { codes.reserve(areKept_ ? most : 0); }
  /// Takes letters up to the first that the type lacks, and returns the rest.
  std::string_view append(std::string_view text);
  /// Says that the letter at the start of `text` is outside the alphabet, and what to do.
  [[nodiscard]] std::string refusal(std::string_view text) const;

  int64_t count = 0;
  SecretVector<uint8_t> codes;

private:
  std::string_view alphabet_;
  bool areKept_;
  std::array<int16_t, 256> table_;
};

/// Whether FASTA would read other letters, or none. Gaps count in a text as in an alignment.
[[nodiscard]] bool differsAsFasta(std::string_view text);

/// The code and the length of the UTF-8 character that starts `text`, or zeros.
[[nodiscard]] std::pair<unsigned long, size_t> firstCharacter(std::string_view text);

/// The bytes taken by the printable UTF-8 character that starts `text`, or 0 if none does.
[[nodiscard]] size_t printableLength(std::string_view text);

/// The character that starts `text`, which is not empty, in a form that is safe to print.
[[nodiscard]] std::string describeLetter(std::string_view text);

/// A name in quotes, shortened and safe to print.
[[nodiscard]] std::string quoteName(std::string_view name);

/// The first few of `names`, for a message.
[[nodiscard]] std::string listNames(std::span<const std::string> names);

} // namespace wavegate::values
