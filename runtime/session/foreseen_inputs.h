#pragma once

#include "runtime/session/source.h"
#include "runtime/values/input.h"

namespace wavegate::session {

/// A party's exact input fields before the parties have met, for a record whose refusal could leak.
/// The sizes that are left to the peer seldom bear on them, so those are guessed.
class ForeseenInputs {
public:
  /// Fails if the program is wrong, and with Fault::Usage if it needs more sizes than are `known`.
  ForeseenInputs(Source &source, plan::Party party, const Sizes &known);

  [[nodiscard]] PackedBits encode(const values::Document &record,
                                  std::optional<char> filling) const;
  /// Fails with Fault::Usage if the party has other fields among a run's `inputs`.
  void confirm(std::span<const plan::Field> inputs, std::span<const int64_t> sizes) const;

private:
  [[nodiscard]] Sizes withGuess(int64_t guess) const;
  /// Whether the fields, which were learned at `guess`, differ at another.
  [[nodiscard]] bool followGuess(int64_t guess) const;
  void learn(Source &source, const Sizes &sizes);
  [[noreturn]] void refuse() const;

  Source &source_;
  Sizes known_;
  plan::Party party_;
  std::vector<std::string> guessed_;
  Source::Interface own_;
  std::vector<int64_t> sizes_; // Of own_.sizeNames.
};

} // namespace wavegate::session
