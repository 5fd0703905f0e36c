#include "runtime/pairings/calculator.h"
#include "runtime/support/error.h"
#include "runtime/support/stopwatch.h"
#include "tools/wavegate/bench/measure.h"

namespace wavegate::bench {
namespace {

using pairings::Groups;
using pairings::Operation;
using Words = std::vector<uint32_t>;

/// The time follows only the digits of the order, so a power of 3 spares the search for primes.
Groups groupOfThreeTo(unsigned exponent, uint32_t cofactor) {
  Words order{1};
  for (unsigned i = 0; i < exponent; ++i) {
    uint64_t carry = 0;
    for (uint32_t &word : order) {
      word = carry += uint64_t{word} * 3;
      carry >>= 32;
    }
    if (carry != 0)
      order.push_back(carry);
  }
  return Groups::composite(order, cofactor);
}

Words resultsOf(pairings::Calculator &calculator, const Groups &groups, Operation operation,
                const Words &left, const Words &right, Words results = {}) {
  const pairings::Widths widths = groups.widthsOf(operation);
  results.resize(left.size() / widths.left * widths.result);
  if (calculator.calculate(operation, left, right, results))
    fail(Fault::Machine, "a pairing refused a point of its group");
  return results;
}

Words repeated(const Words &words, size_t count) {
  Words all;
  for (size_t i = 0; i < count; ++i)
    all.insert(all.end(), words.begin(), words.end());
  return all;
}

double timeGroups(const Groups &groups, const std::string &device, unsigned threads) {
  const auto host = pairings::makeCalculator(groups, "cpu", 1);
  Words p;
  Words q;
  if (groups.family == Groups::Family::Composite) {
    p = q = resultsOf(*host, groups, Operation::ClearCofactor, groups.randomCurvePoint(),
                      {groups.l, 0});
  } else {
    p = groups.generators();
    q.assign(p.begin() + groups.widthsOf(Operation::Pair).left, p.end());
    p.resize(p.size() - q.size());
  }
  const auto calculator = pairings::makeCalculator(groups, device, threads);
  // The first call loads a GPU's kernel.
  const Words zero(groups.widthsOf(Operation::Product).left);
  std::ignore = resultsOf(*calculator, groups, Operation::Product, zero, zero);
  const size_t count = calculator->portion();
  const Words ps = repeated(p, count);
  const Words qs = repeated(q, count);
  Words room(count * zero.size());
  const Stopwatch watch;
  const Words values = resultsOf(*calculator, groups, Operation::Pair, ps, qs, std::move(room));
  const double seconds = watch.seconds();
  if (device != "cpu" && values != repeated(resultsOf(*host, groups, Operation::Pair, p, q), count))
    fail(Fault::Machine, "a pairing differs from the CPU's");
  return count / seconds;
}

} // namespace

std::vector<std::pair<const char *, double>> timePairings(const std::string &device,
                                                          unsigned threads) {
  return {{"bn254", timeGroups({Groups::Family::Bn254}, device, threads)},
          {"bls12_381", timeGroups({Groups::Family::Bls12381}, device, threads)},
          {"composite_1024", timeGroups(groupOfThreeTo(646, 936), device, threads)},
          {"composite_2048", timeGroups(groupOfThreeTo(1292, 1700), device, threads)},
          {"composite_3072", timeGroups(groupOfThreeTo(1938, 3932), device, threads)}};
}

} // namespace wavegate::bench
