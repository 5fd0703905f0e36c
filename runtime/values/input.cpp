#include "runtime/values/input.h"

#include "runtime/values/input_limits.h"
#include "runtime/values/scalar.h"
#include "runtime/values/walk.h"

#include <cassert>

namespace wavegate::values {
namespace {

using plan::Type;

std::string countElements(const Type &type, int64_t count) {
  return fmt::format("{} {}{}", count, isText(type) ? "letter" : "element", count == 1 ? "" : "s");
}

class SizeFinder final : public Visitor {
public:
  SizeFinder(std::span<const std::string> names, bool pads)
      : names_(names), paths_(names.size()), pads_(pads) {}

  void array(const Type &type, int64_t length, const Place &place) override {
    if (pads_ && isText(type))
      place.refuse("text that is padded must be a string, not a list");
    const std::optional<size_t> size = type.length.soleVariable();
    if (!size)
      return;
    assert(*size < names_.size());
    const auto [entry, isNew] = found.try_emplace(names_[*size], length);
    if (isNew)
      paths_[*size] = place.path();
    else if (entry->second != length)
      place.refuse(fmt::format("found {}, but {} has {}, and both have the length {}",
                               countElements(type, length), paths_[*size], entry->second,
                               entry->first));
  }
  [[nodiscard]] bool readsLetters() const override { return false; }
  void text(const Type &type, const Letters &letters, const Place &place) override {
    if (!pads_)
      array(type, letters.count, place);
  }
  void scalar(const Type & /*type*/, JsonValue /*value*/, const Place & /*place*/) override {}

  plan::SizeValues found;

private:
  std::span<const std::string> names_;
  std::vector<std::string> paths_; ///< Of each size's first use.
  bool pads_;
};

class Encoder final : public Visitor {
public:
  Encoder(std::span<const std::string> names, std::span<const int64_t> sizes,
          std::optional<char> pad)
      : names_(names), sizes_(sizes), pad_(pad) {}

  void array(const Type &type, int64_t length, const Place &place) override {
    const int64_t needed = type.lengthAt(sizes_);
    if (length != needed)
      place.refuse(fmt::format(
          "found {}, but the program needs {}{}", countElements(type, length), needed,
          type.length.isConstant() ? "" : fmt::format(" ({})", type.length.format(names_))));
    if (type.bitCount(sizes_) > kMaxInputBits - std::ssize(bits))
      place.refuse(fmt::format("the input takes more than the limit of {} bits", kMaxInputBits));
  }

  void text(const Type &type, const Letters &letters, const Place &place) override {
    const Type &letterType = type.parts.front();
    const int64_t length = std::max(letters.count, pad_ ? type.lengthAt(sizes_) : 0);
    array(type, length, place);
    const uint8_t filling = pad_ ? padCode(letterType, letters, place) : 0;
    if (bits.empty())
      bits.reserve(length * letterType.bits);
    for (int64_t i = 0; i < length; ++i)
      appendCode(i < letters.count ? letters.codes[i] : filling, letterType.bits, bits);
  }

  void scalar(const Type &type, JsonValue value, const Place &place) override {
    encodeScalar(value, type, place, bits);
  }

  SecretBits bits;

private:
  [[nodiscard]] uint8_t padCode(const Type &letterType, const Letters &letters,
                                const Place &place) const {
    const std::string_view pad(&*pad_, 1);
    const std::optional<uint8_t> code = LetterCodes(letterType).find(*pad_);
    if (!code)
      place.refuse(fmt::format("cannot pad with {}: it is not in the alphabet {}",
                               describeLetter(pad), letterType.letters));
    if (std::ranges::count(letters.codes, *code) > 0)
      place.refuse(
          fmt::format("cannot pad with {}: the text holds that letter", describeLetter(pad)));
    return *code;
  }

  std::span<const std::string> names_;
  std::span<const int64_t> sizes_;
  std::optional<char> pad_;
};

} // namespace

plan::SizeValues inferSizes(const Document &document, std::span<const plan::Field> fields,
                            std::span<const std::string> sizeNames) {
  SizeFinder finder(sizeNames, document.pad().has_value());
  walk(document, fields, finder);
  return std::move(finder.found);
}

SecretBits encode(const Document &document, std::span<const plan::Field> fields,
                  std::span<const std::string> sizeNames, std::span<const int64_t> sizes,
                  std::optional<char> /*filling*/) {
  assert(sizeNames.size() == sizes.size());
  Encoder encoder(sizeNames, sizes, document.pad());
  walk(document, fields, encoder);
  return std::move(encoder.bits);
}

} // namespace wavegate::values
