// One spelling for each site of a genome, so that the files of two parties agree on it.
#pragma once

#include "runtime/support/secret.h"

#include <array>
#include <limits>
#include <optional>

namespace wavegate::values {

/// Less "chr", and with MT for M. The result may point into `name`.
[[nodiscard]] std::string_view bareChromosome(std::string_view name);

class Chromosomes {
public:
  /// To be told each name that the file has, before usualName() is asked.
  void note(std::string_view name);
  /// The bare name, but 23 and 24 are X and Y, as PLINK numbers them for humans, unless the file
  /// shows that they are not.
  [[nodiscard]] std::string_view usualName(std::string_view name) const;

private:
  bool keepsNumbers_ = false;
};

/// Two alleles at a position, in capitals. If both are bases, they lose what they share at the end
/// and then at the start, down to one base. An allele such as <DEL> stays as it is.
class AllelePair {
public:
  AllelePair() = default;
  AllelePair(const AllelePair &) = delete;
  AllelePair &operator=(const AllelePair &) = delete;

  void set(uint64_t start, std::string_view one, std::optional<std::string_view> other);

  /// These point into the pair, until it is set again.
  std::string_view position, first;
  std::optional<std::string_view> second;

private:
  SecretVector<char> digits_ = SecretVector<char>(std::numeric_limits<uint64_t>::digits10 + 1);
  std::array<SecretVector<char>, 2> letters_;
};

} // namespace wavegate::values
