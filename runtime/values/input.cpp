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
  explicit SizeFinder(std::span<const std::string> names) : names_(names), paths_(names.size()) {}

  void array(const Type &type, int64_t length, const Place &place) override {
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
  void letters(const Type & /*letterType*/, const Codes & /*codes*/) override {}
  void scalar(const Type & /*type*/, JsonValue /*value*/, const Place & /*place*/) override {}

  plan::SizeValues found;

private:
  std::span<const std::string> names_;
  std::vector<std::string> paths_; ///< Of each size's first use.
};

class Encoder final : public Visitor {
public:
  Encoder(std::span<const std::string> names, std::span<const int64_t> sizes)
      : names_(names), sizes_(sizes) {}

  void array(const Type &type, int64_t length, const Place &place) override {
    const int64_t needed = type.lengthAt(sizes_);
    if (length != needed)
      place.refuse(fmt::format(
          "found {}, but the program needs {}{}", countElements(type, length), needed,
          type.length.isConstant() ? "" : fmt::format(" ({})", type.length.format(names_))));
    if (type.bitCount(sizes_) > kMaxInputBits - std::ssize(bits))
      place.refuse(fmt::format("the input takes more than the limit of {} bits", kMaxInputBits));
  }

  void letters(const Type &letterType, const Codes &codes) override {
    if (bits.empty())
      bits.reserve(codes.size() * letterType.bits);
    for (const uint8_t code : codes)
      appendCode(code, letterType.bits, bits);
  }

  void scalar(const Type &type, JsonValue value, const Place &place) override {
    encodeScalar(value, type, place, bits);
  }

  SecretBits bits;

private:
  std::span<const std::string> names_;
  std::span<const int64_t> sizes_;
};

} // namespace

plan::SizeValues inferSizes(const Document &document, std::span<const plan::Field> fields,
                            std::span<const std::string> sizeNames) {
  SizeFinder finder(sizeNames);
  walk(document, fields, finder);
  return std::move(finder.found);
}

SecretBits encode(const Document &document, std::span<const plan::Field> fields,
                  std::span<const std::string> sizeNames, std::span<const int64_t> sizes) {
  assert(sizeNames.size() == sizes.size());
  Encoder encoder(sizeNames, sizes);
  walk(document, fields, encoder);
  return std::move(encoder.bits);
}

} // namespace wavegate::values
