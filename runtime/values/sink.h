#pragma once

#include "runtime/support/packed_bits.h"
#include "runtime/values/json.h"
#include "runtime/values/letters.h"
#include "runtime/values/place.h"

namespace wavegate::values {

/// Fails, saying what was `expected` and what kind of value stands there.
[[noreturn]] void refuseKind(JsonKind found, std::string_view expected, const Place &place);

/// The byte that a JSON value gives for a Char or a letter of an alphabet.
[[nodiscard]] char letterOf(JsonKind kind, std::string_view text, const Type &type,
                            const Place &place);

/// Receives a document's values in the order of their bits, whatever form the file has. Without
/// `sizes` it finds them; with them, it checks the lengths and gathers the bits.
class Sink {
public:
  struct Settings {
    std::span<const std::string> sizeNames;
    std::optional<std::span<const int64_t>> sizes;
    std::optional<char> pad;
    std::optional<char> filling;
    const plan::SizeValues *given =
        nullptr; ///< Sizes that a Bounded is filled to, and does not set.
  };

  explicit Sink(const Settings &settings) : settings_(settings) {}

  [[nodiscard]] bool findsSizes() const { return !settings_.sizes; }

  /// Comes before the elements of an array or a Bounded, with the number that the document has.
  void array(const Type &type, int64_t length, const Place &place);
  /// Comes after them, with the same type and number. It fills a Bounded, and gives its length.
  void endArray(const Type &type, int64_t length);
  /// Takes the text of a cell, or nothing for a missing value. The type must fitsCell(). A number
  /// has a decimal point and no spaces around it; a Boolean is TRUE, FALSE, 1 or 0.
  void cell(const Type &type, std::optional<std::string_view> text, const Place &place);
  /// Takes the place of a value. Fails unless the type is Optional.
  void missing(const Type &type, const Place &place);
  /// Comes after the valueOf() a type. It says that an Optional is present.
  void endValue(const Type &type);
  /// Takes a value as JSON gives it, and checks it against its type.
  void scalar(const Type &type, JsonKind kind, std::string_view value, const Place &place);
  /// Room for a text of `type`, to be filled and passed to text().
  [[nodiscard]] Letters lettersFor(const Type &type, bool isSequence = false) const {
    return {elementOf(type), settings_.sizes.has_value(), isSequence};
  }
  void text(const Type &type, const Letters &letters, const Place &place);
  /// A text whose bytes are exactly its letters.
  void string(const Type &type, std::string_view bytes, const Place &place);
  /// A text of `type` is spelled as FASTA is read.
  void noteSequence(const Type &type);
  void noteSpelling(const Type &type, std::string_view text);

  plan::SizeValues found;
  plan::SizeValues least; ///< The least value of each size at which every Bounded fits.
  PackedBits bits;
  bool hasSequence = false;    ///< Of Char, or of an alphabet with '*'.
  bool hasRawSequence = false; ///< A text that FASTA could hold, but would read differently.

private:
  /// The array that first gave a size.
  struct Use {
    std::string path;
    plan::Affine length;
    int64_t count;
  };

  void inferSize(const Type &type, int64_t count, const Place &place);
  void inferBound(const Type &type, int64_t count, const Place &place);
  /// Fails unless a list that has `room` for so many elements can have `count`.
  void checkLength(const Type &type, int64_t count, int64_t room, const Place &place) const;

  void key(const Type &type, std::string_view text, const Place &place);
  void appendZeros(int64_t count) { bits.resize(bits.size() + count); }
  /// Fails if the input would then be too large.
  void expect(const Type &type, const Place &place);

  Settings settings_;
  SecretVector<char> room_;
  std::map<size_t, Use> firstUses_;
};

} // namespace wavegate::values
