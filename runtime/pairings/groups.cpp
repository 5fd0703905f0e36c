#include "runtime/pairings/groups.h"

#include "runtime/support/core_dumps.h"
#include "runtime/support/error.h"

#include <openssl/bn.h>

#include <array>
#include <memory>

namespace wavegate::pairings {
namespace {

// The generators of EIP-2537 and EIP-197: x and y in the first group, and then in the second.
constexpr std::array kBlsGenerators = {
    "17f1d3a73197d7942695638c4fa9ac0fc3688c4f9774b905a14e3a3f171bac58"
    "6c55e83ff97a1aeffb3af00adb22c6bb",
    "8b3f481e3aaa0f1a09e30ed741d8ae4fcf5e095d5d00af600db18cb2c04b3edd"
    "03cc744a2888ae40caa232946c5e7e1",
    "24aa2b2f08f0a91260805272dc51051c6e47ad4fa403b02b4510b647ae3d1770"
    "bac0326a805bbefd48056c8c121bdb8",
    "13e02b6052719f607dacd3a088274f65596bd0d09920b61ab5da61bbdc7f5049"
    "334cf11213945d57e5ac7d055d042b7e",
    "ce5d527727d6e118cc9cdc6da2e351aadfd9baa8cbdd3a76d429a695160d12c9"
    "23ac9cc3baca289e193548608b82801",
    "606c4a02ea734cc32acd2b02bc28b99cb3e287e85a763af267492ab572e99ab3"
    "f370d275cec1da1aaa9075ff05f79be"};
constexpr std::array kBnGenerators = {
    "1",
    "2",
    "1800deef121f1e76426a00665e5c4479674322d4f75edadd46debd5cd992f6ed",
    "198e9393920d483a7260bfb731fb5d25f1aa493335a9e71297e485b7aef312c2",
    "12c85ea5db8c6deb4aab71808dcb408fe3d1e7690c43d37b4ce6cc0166fa7daa",
    "90689d0585ff075ec9e99ad690c3395bc4b313370b38ef355acdadcd122975b"};

void requireOfBig(bool succeeded) {
  if (!succeeded)
    fail(Fault::Machine, "OpenSSL failed at arithmetic on large numbers");
}

/// OpenSSL's numbers serve to set a group up.
class Big {
public:
  Big() { requireOfBig(number_ != nullptr && context_ != nullptr); }
  explicit Big(std::span<const uint32_t> words) : Big() {
    requireOfBig(BN_lebin2bn(reinterpret_cast<const uint8_t *>(words.data()),
                             static_cast<int>(words.size_bytes()), *this) != nullptr);
  }

  operator BIGNUM *() const { return number_.get(); }
  [[nodiscard]] BN_CTX *context() const { return context_.get(); }

  /// Appends so many words or, for 0, as many 64-bit words as it needs.
  template <typename Words>
  void appendTo(Words &words, size_t count = 0) const {
    count = count != 0 ? count : (BN_num_bits(*this) + 63) / 64 * 2;
    words.resize(words.size() + count);
    BN_bn2lebinpad(*this, reinterpret_cast<uint8_t *>(&words[words.size() - count]),
                   static_cast<int>(4 * count));
  }

private:
  std::unique_ptr<BIGNUM, decltype(&BN_clear_free)> number_{BN_new(), BN_clear_free};
  std::unique_ptr<BN_CTX, decltype(&BN_CTX_free)> context_{BN_CTX_new(), BN_CTX_free};
};

Big primeCandidate(const Big &n, uint32_t l) {
  Big q;
  requireOfBig(BN_copy(q, n) != nullptr && BN_mul_word(q, l) != 0 && BN_sub_word(q, 1) != 0);
  return q;
}

bool isPrime(const Big &q) { return BN_check_prime(q, q.context(), nullptr) == 1; }

/// Fermat's test finds a mistake in a hundredth of the time.
bool seemsPrime(const Big &q) {
  const Big power;
  requireOfBig(BN_mod_exp_mont_word(power, 3, q, q, q.context(), nullptr) != 0);
  return BN_is_word(power, 3) != 0;
}

void checkOrderBits(size_t bits) {
  if (bits < kLeastOrderBits || bits > kMostOrderBits)
    fail(Fault::Usage, "a composite order has {} to {} bits, not {}", kLeastOrderBits,
         kMostOrderBits, bits);
}

} // namespace

Groups Groups::composite(std::span<const uint32_t> n, uint32_t l) {
  const Big order(n);
  checkOrderBits(BN_num_bits(order));
  if (BN_is_odd(order) == 0 || l == 0 || l % 4 != 0)
    fail(Fault::Usage, "n must be odd, and l a multiple of 4 above 0");
  const Big q = primeCandidate(order, l);
  if (!seemsPrime(q))
    fail(Fault::Usage, "l * n - 1 must be prime");
  Groups groups{.family = Family::Composite, .l = l};
  q.appendTo(groups.q);
  order.appendTo(groups.n);
  return groups;
}

Factored Groups::generate(uint32_t bits) {
  checkOrderBits(bits);
  forbidCoreDumps();
  const std::array<Big, 2> factors;
  const Big n;
  while (BN_num_bits(n) != static_cast<int>(bits) || BN_cmp(factors[0], factors[1]) == 0) {
    for (uint32_t i = 0; i < 2; ++i)
      requireOfBig(BN_generate_prime_ex2(factors[i], static_cast<int>((bits + i) / 2), 0, nullptr,
                                         nullptr, nullptr, n.context()) != 0);
    requireOfBig(BN_mul(n, factors[0], factors[1], n.context()) != 0);
  }
  uint32_t l = 4;
  while (!isPrime(primeCandidate(n, l)))
    l += 4;
  std::vector<uint32_t> words;
  n.appendTo(words);
  Factored made{composite(words, l)};
  factors[0].appendTo(made.factor);
  return made;
}

std::vector<uint32_t> Groups::generators() const {
  std::vector<uint32_t> words;
  for (const char *digits : family == Family::Bls12381 ? kBlsGenerators : kBnGenerators) {
    const Big big;
    BIGNUM *number = big;
    requireOfBig(BN_hex2bn(&number, digits) != 0);
    big.appendTo(words, numberWords());
  }
  return words;
}

std::vector<uint32_t> Groups::randomCurvePoint() const {
  const Big prime(q);
  const Big x;
  const Big y;
  const Big square;
  do {
    requireOfBig(BN_rand_range(x, prime) != 0 && BN_sqr(square, x, x.context()) != 0 &&
                 BN_add_word(square, 1) != 0 &&
                 BN_mod_mul(square, square, x, prime, x.context()) != 0);
  } while (BN_kronecker(square, prime, x.context()) != 1);
  requireOfBig(BN_mod_sqrt(y, square, prime, x.context()) != nullptr);
  std::vector<uint32_t> words;
  x.appendTo(words, numberWords());
  y.appendTo(words, numberWords());
  return words;
}

uint32_t Groups::numberWords() const {
  return family == Family::Composite ? q.size() : family == Family::Bn254 ? 8 : 12;
}

Widths Groups::widthsOf(Operation operation) const {
  const bool isComposite = family == Family::Composite;
  const uint32_t first = 2 * numberWords();
  const uint32_t second = isComposite ? first : 2 * first;
  const uint32_t value = isComposite ? first : 6 * first;
  switch (operation) {
  case Operation::Pair:
  case Operation::Loop:
    return {first, second, value};
  case Operation::FinalPower:
    return {value, 0, value};
  case Operation::Product:
    return {value, value, value};
  case Operation::Power:
    return {value, scalarWords(), value};
  case Operation::AddFirst:
    return {first, first, first};
  case Operation::AddSecond:
    return {second, second, second};
  case Operation::MultiplySecond:
    return {second, scalarWords(), second};
  case Operation::MultiplyFirst:
    return {first, scalarWords(), first};
  default:
    return {first, 2, first};
  }
}

} // namespace wavegate::pairings
