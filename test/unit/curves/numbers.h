// Between GMP's numbers, which are the oracle, and those under test.
#pragma once

#include "runtime/curves/natural.h"

#include <gmpxx.h>

#include <vector>

namespace wavegate::curves::test {

template <typename Number>
Number naturalOf(const mpz_class &value) {
  Number number{};
  mpz_export(&number, nullptr, -1, 1, 0, 0, value.get_mpz_t());
  return number;
}

template <typename Number>
mpz_class valueOf(const Number &number) {
  mpz_class value;
  mpz_import(value.get_mpz_t(), sizeof number, -1, 1, 0, 0, &number);
  return value;
}

inline mpz_class modulo(const mpz_class &value, const mpz_class &prime) {
  return (value % prime + prime) % prime;
}

/// Numbers of at most `bits` bits at which carries run far: those around multiples of the prime and
/// around powers of two, and those whose limbs are all zeros or ones. Random ones miss such faults.
inline std::vector<mpz_class> hardNumbers(const mpz_class &prime, unsigned bits) {
  const mpz_class end = mpz_class(1) << bits;
  std::vector<mpz_class> numbers;
  for (const mpz_class &centre :
       std::initializer_list<mpz_class>{0, prime / 2, prime, 2 * prime, end / 2, end})
    for (const int offset : {-39, -38, -20, -19, -2, -1, 0, 1, 18, 19, 37, 38})
      if (const mpz_class near = centre + offset; near >= 0 && near < end)
        numbers.push_back(near);
  for (unsigned place = 26; place < bits; place += place % 32 == 0 ? 26 : 6) {
    numbers.emplace_back((mpz_class(1) << place) - 1);
    numbers.emplace_back(end - (mpz_class(1) << place));
  }
  gmp_randclass random(gmp_randinit_default);
  for (int count = 0; count < 24; ++count) {
    mpz_class number;
    for (unsigned limb = 0; limb * 32 < bits; ++limb)
      number =
          (number << 32) + (random.get_z_bits(1) == 0 ? mpz_class(random.get_z_bits(count % 3 * 16))
                                                      : mpz_class(0xffffffffU));
    numbers.emplace_back(number % end);
  }
  return numbers;
}

template <typename Case>
std::vector<Case> allPairs(const std::vector<mpz_class> &numbers) {
  using Number = decltype(Case::a);
  std::vector<Case> cases;
  for (const mpz_class &a : numbers)
    for (const mpz_class &b : numbers)
      cases.push_back({naturalOf<Number>(a), naturalOf<Number>(b)});
  return cases;
}

} // namespace wavegate::curves::test
