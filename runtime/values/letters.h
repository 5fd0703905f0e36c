#pragma once

#include "runtime/plan/type.h"
#include "runtime/support/secret.h"

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace wavegate::values {

[[nodiscard]] inline bool isText(const plan::Type &type) {
  using Kind = plan::Type::Kind;
  return type.kind == Kind::Array &&
         (type.parts.front().kind == Kind::Char || type.parts.front().kind == Kind::Alphabet);
}

/// Text as one code for each letter.
using Codes = SecretVector<uint8_t>;

/// Counts the letters of a text, and keeps their codes if they are wanted.
struct Letters {
  bool areKept = true;
  int64_t count = 0;
  Codes codes;

  void expect(size_t most) { codes.reserve(areKept ? most : 0); }
  void add(uint8_t code) {
    ++count;
    if (areKept)
      codes.push_back(code);
  }
};

/// The codes of a Char, which are its bytes, or of an alphabet, in either case.
class LetterCodes {
public:
  /// `type` must outlive this.
  explicit LetterCodes(const plan::Type &type);

  [[nodiscard]] std::optional<uint8_t> find(char letter) const {
    return codes_[static_cast<uint8_t>(letter)];
  }
  /// Appends codes up to the first letter that has none, and gives the number appended.
  size_t append(std::string_view text, Letters &letters) const;
  /// Says that the letter at the start of `text` is outside the alphabet, and what to do.
  [[nodiscard]] std::string refusal(std::string_view text) const;

private:
  std::string_view alphabet_;
  std::array<std::optional<uint8_t>, 256> codes_;
};

/// The bytes taken by the printable UTF-8 character that starts `text`, or 0 if none does.
[[nodiscard]] size_t printableLength(std::string_view text);

/// The character that starts `text`, which is not empty, in a form that is safe to print.
[[nodiscard]] std::string describeLetter(std::string_view text);

/// A name in quotes, shortened and safe to print.
[[nodiscard]] std::string quoteName(std::string_view name);

} // namespace wavegate::values
