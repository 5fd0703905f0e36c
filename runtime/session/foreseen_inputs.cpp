#include "runtime/session/foreseen_inputs.h"

#include "runtime/session/records.h"
#include "runtime/support/option_names.h"

#include <fmt/ranges.h>

#include <set>

namespace wavegate::session {
namespace {

constexpr int64_t kUsualSize = 1024;

bool usesSize(const plan::Type &type, size_t size) {
  return type.length.coefficient(size) != 0 ||
         std::ranges::any_of(type.parts,
                             [&](const plan::Type &part) { return usesSize(part, size); });
}

void fixLengths(plan::Type &type, std::span<const int64_t> sizes) {
  type.length = type.lengthAt(sizes);
  for (plan::Type &part : type.parts)
    fixLengths(part, sizes);
}

std::vector<plan::Field> withFixedLengths(std::vector<plan::Field> fields,
                                          std::span<const int64_t> sizes) {
  for (plan::Field &field : fields)
    fixLengths(field.type, sizes);
  return fields;
}

} // namespace

ForeseenInputs::ForeseenInputs(Source &source, plan::Party party, const Sizes &known)
    : source_(source), known_(known), party_(party), guessed_(openSizes(source, known)) {
  if (guessed_.empty()) {
    learn(source, known);
    return;
  }
  // A peer that could set a length would learn from a refusal that the list is longer.
  const std::vector<std::string> &names = source.sizeNames();
  for (const plan::Field &field : plan::fieldsOf(source.outlineInputs(), party))
    for (size_t size = 0; size < names.size(); ++size)
      if (!known.values().contains(names[size]) && usesSize(field.type, size)) {
        guessed_ = {names[size]};
        refuse();
      }
  int64_t largest = 1;
  for (const auto &[name, value] : known.values())
    largest = source.isSize(name) ? std::max(largest, value) : largest;
  std::string complaint;
  for (const int64_t guess : {largest, largest == kUsualSize ? 2 * kUsualSize : kUsualSize}) {
    try {
      learn(source, withGuess(guess));
    } catch (const Error &error) {
      // What is wrong at both guesses is wrong with the program.
      if (std::exchange(complaint, error.what()) == error.what())
        throw;
      continue;
    }
    if (!followGuess(guess))
      return;
    break;
  }
  refuse();
}

Sizes ForeseenInputs::withGuess(int64_t guess) const {
  Sizes sizes = known_;
  for (const std::string &name : guessed_)
    sizes.add({{name, source_.withinLimit(name, guess)}}, {"a guess", Fault::Usage});
  return sizes;
}

bool ForeseenInputs::followGuess(int64_t guess) const {
  const auto differsAt = [&](int64_t other) {
    try {
      return fieldsInFile(source_.exactInputs(withGuess(other)).fields, party_) != own_.fields;
    } catch (const Error &) {
      return false;
    }
  };
  // A program may rule some of these out, and a maximum may hold a size below the guess.
  std::set<int64_t> others{2 * guess, kUsualSize + 1};
  for (const std::string &name : guessed_) {
    const int64_t size = source_.withinLimit(name, guess);
    others.insert({std::max<int64_t>(size - 1, 0), size / 2});
  }
  return std::ranges::any_of(others, differsAt);
}

void ForeseenInputs::learn(Source &source, const Sizes &sizes) {
  own_ = source.exactInputs(sizes);
  own_.fields = fieldsInFile(own_.fields, party_);
  for (const std::string &name : own_.sizeNames)
    sizes_.push_back(sizes.values().at(name));
}

void ForeseenInputs::refuse() const {
  std::vector<std::string> options;
  options.reserve(guessed_.size());
  for (const std::string &name : guessed_)
    options.push_back(option("defines", name + "=VALUE"));
  fail(Fault::Usage,
       "the sizes that the type of {}'s input needs must be agreed beforehand, or a refusal could "
       "tell the peer what it hides; give {}",
       plan::nameOf(party_), fmt::join(options, " and "));
}

PackedBits ForeseenInputs::encode(const values::Document &record,
                                  std::optional<char> filling) const {
  return values::encodePacked(record, own_.fields, own_.sizeNames, sizes_, filling);
}

void ForeseenInputs::confirm(std::span<const plan::Field> inputs,
                             std::span<const int64_t> sizes) const {
  if (!guessed_.empty() && withFixedLengths(own_.fields, sizes_) !=
                               withFixedLengths(fieldsInFile(inputs, party_), sizes))
    refuse();
}

} // namespace wavegate::session
