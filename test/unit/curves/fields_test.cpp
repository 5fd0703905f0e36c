#include "runtime/device/cpu/instruction_set.h"
#include "test/unit/curves/numbers.h"
#include "test/unit/curves/on_device.h"

namespace wavegate::curves::test {
namespace {

const mpz_class &prime25519() {
  static const mpz_class prime = (mpz_class(1) << 255) - 19;
  return prime;
}

/// The order of ristretto255, and the primes of BN254 and BLS12-381.
constexpr const char *kOrder = "1000000000000000000000000000000014def9dea2f79cd65812631a5cf5d3ed";
constexpr const char *kBnPrime = "30644e72e131a029b85045b68181585d97816a916871ca8d3c208c16d87cfd47";
constexpr const char *kBlsPrime = "1a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf6730d2a0f6b0f624"
                                  "1eabfffeb153ffffb9feffffffffaaab";

template <typename Case>
void expectRightIn25519(const std::vector<Case> &cases) {
  using Limb = decltype(Case::isOdd);
  const mpz_class &p = prime25519();
  for (const Case &each : cases) {
    const mpz_class a = valueOf(each.a);
    const mpz_class b = valueOf(each.b);
    ASSERT_TRUE(valueOf(each.sum) == (a + b) % p && valueOf(each.difference) == modulo(a - b, p) &&
                valueOf(each.product) == a * b % p && valueOf(each.square) == a * a % p &&
                valueOf(each.chain) ==
                    modulo(((2 * a + b) * (a - 2 * b) - (a + b) * (a + b)) * (a * b + a), p) &&
                each.isOdd == (a % p % 2 == 1 ? ~Limb{0} : 0) &&
                each.isZero == (a % p == 0 ? ~Limb{0} : 0))
        << a.get_str(16) << " and " << b.get_str(16);
  }
}

template <typename Limb, unsigned Count, typename Run>
void tryPrimeField(const char *hex, const Run &run) {
  using Trial = PrimeFieldTrial<Limb, Count>;
  constexpr unsigned kBits = 8 * sizeof(Limb) * Count;
  const mpz_class p(hex, 16);
  const PrimeField<Limb, Count> field(naturalOf<Natural<Limb, Count>>(p));
  auto cases = allPairs<typename Trial::Case>(hardNumbers(p, kBits));
  // An element holds x·R, so it takes other numbers to make those hard.
  mpz_class inverseOfR = mpz_class(1) << kBits;
  mpz_invert(inverseOfR.get_mpz_t(), inverseOfR.get_mpz_t(), p.get_mpz_t());
  std::vector<mpz_class> forms = hardNumbers(p, mpz_sizeinbase(p.get_mpz_t(), 2));
  for (mpz_class &form : forms)
    form = form * inverseOfR % p;
  std::ranges::copy(allPairs<typename Trial::Case>(forms), std::back_inserter(cases));
  for (const bool inverts : {false, true}) {
    run(Trial{field, inverts}, cases);
    for (const auto &each : cases) {
      const mpz_class a = valueOf(each.a);
      const mpz_class b = valueOf(each.b);
      ASSERT_TRUE(
          valueOf(each.sum) == (a + b) % p && valueOf(each.difference) == modulo(a - b, p) &&
          valueOf(each.product) == a * b % p && valueOf(each.wide) == (a + (b << kBits)) % p &&
          (!inverts || valueOf(each.inverse) * a % p == (a % p == 0 ? 0 : 1)))
          << a.get_str(16) << " and " << b.get_str(16);
    }
    std::erase_if(cases, [count = 0](const auto &) mutable { return count++ % 499 != 0; });
  }
}

class Fields : public OnDevice {};

TEST_P(Fields, Of25519AgreeWithGmpWhereCarriesRunFar) {
  auto cases = allPairs<FieldTrial<uint32_t>::Case>(hardNumbers(prime25519(), 256));
  run(FieldTrial<uint32_t>(), cases);
  expectRightIn25519(cases);
}

TEST_P(Fields, OfOtherPrimesDoToo) {
  const auto here = [](const auto &trial, auto &cases) { run(trial, cases); };
  tryPrimeField<uint32_t, 8>(kOrder, here);
  tryPrimeField<uint32_t, 8>(kBnPrime, here);
  tryPrimeField<uint32_t, 12>(kBlsPrime, here);
}

INSTANTIATE_TEST_SUITE_P(Curves, Fields, testing::Values("cpu", "cuda"), nameOfDevice);

TEST(HostFields, WithLimbsOf64Bits) {
  auto cases = allPairs<FieldTrial<uint64_t>::Case>(hardNumbers(prime25519(), 256));
  std::ranges::for_each(cases, FieldTrial<uint64_t>());
  expectRightIn25519(cases);
  const auto here = [](const auto &trial, auto &each) { std::ranges::for_each(each, trial); };
  tryPrimeField<uint64_t, 4>(kOrder, here);
  tryPrimeField<uint64_t, 6>(kBlsPrime, here);
}

#ifdef __x86_64__
TEST(HostFields, InVectors) {
  if (device::cpu::usableInstructionSets().back() < device::cpu::InstructionSet::AesNiAvx2)
    GTEST_SKIP() << "this processor has no AVX2";
  auto cases = allPairs<FieldTrial<uint64_t>::Case>(hardNumbers(prime25519(), 255));
  cases.resize(cases.size() / 4 * 4 + 4);
  for (size_t first = 0; first < cases.size(); first += 4)
    tryFieldVector(&cases[first]);
  expectRightIn25519(cases);
}
#endif

} // namespace
} // namespace wavegate::curves::test
