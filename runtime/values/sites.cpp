#include "runtime/values/sites.h"

#include "runtime/values/lines.h"

#include <charconv>

namespace wavegate::values {
namespace {

std::string_view inCapitals(std::string_view allele, SecretVector<char> &room) {
  if (!consistsOf(allele, isLetter))
    return allele;
  room.resize(allele.size());
  std::ranges::transform(allele, room.begin(), toUpper);
  return {room.data(), room.size()};
}

bool isRunOfBases(std::string_view allele) {
  return allele.size() > 1 && allele.find_first_not_of("ACGTN") == std::string_view::npos;
}

} // namespace

/// Also less what a table adds to a number, as in "01" and "1.0".
std::string_view bareChromosome(std::string_view name) {
  if (name.size() > 3 && isAnyName(name.substr(0, 3), {"chr"}) &&
      !isAnyName(name.substr(0, 5), {"chrom"}))
    name.remove_prefix(3);
  std::string_view rest = name;
  if (const std::string_view number = takeDigits(rest);
      !number.empty() && (rest.empty() || rest == ".0"))
    return number.substr(std::min(number.find_first_not_of('0'), number.size() - 1));
  if (isAnyName(name, {"X", "XY", "PAR1", "PAR2"}))
    return "X";
  return isAnyName(name, {"Y"}) ? "Y" : isAnyName(name, {"M", "MT"}) ? "MT" : name;
}

void Chromosomes::note(std::string_view name) {
  // PLINK's numbers for humans end at 26.
  const std::string_view bare = bareChromosome(name);
  keepsNumbers_ |= bare == "X" || (bare.size() == 2 && consistsOf(bare, isDigit) && bare > "26");
}

std::string_view Chromosomes::usualName(std::string_view name) const {
  const std::string_view bare = bareChromosome(name);
  return keepsNumbers_ ? bare : bare == "23" ? "X" : bare == "24" ? "Y" : bare;
}

void AllelePair::set(uint64_t start, std::string_view one, std::optional<std::string_view> other) {
  first = inCapitals(one, letters_[0]);
  second = other ? inCapitals(*other, letters_[1]) : other;
  if (second && isRunOfBases(first) && isRunOfBases(*second)) {
    const auto canShrink = [&] { return first.size() > 1 && second->size() > 1; };
    for (; canShrink() && first.back() == second->back(); second->remove_suffix(1))
      first.remove_suffix(1);
    for (; canShrink() && first.front() == second->front(); ++start) {
      first.remove_prefix(1);
      second->remove_prefix(1);
    }
  }
  char *const digits = digits_.data();
  position = {digits, std::to_chars(digits, digits + digits_.size(), start).ptr};
}

} // namespace wavegate::values
