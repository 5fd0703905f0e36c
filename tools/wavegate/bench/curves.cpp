#include "runtime/curves/multiplier.h"
#include "runtime/support/error.h"
#include "runtime/support/stopwatch.h"
#include "tools/wavegate/bench/measure.h"

namespace wavegate::bench {

double timeMultiplications(const std::string &device, unsigned threads) {
  constexpr double kSeconds = 0.5;
  const std::unique_ptr<curves::Multiplier> multiplier = curves::makeMultiplier(device, threads);
  std::vector<std::string> items(multiplier->portion());
  for (size_t i = 0; i < items.size(); ++i)
    items[i] = fmt::format("patient-{:07}", i);
  const std::vector<std::string_view> texts(items.begin(), items.end());
  const curves::Forms hashing{curves::domainOf("bench"), {}, curves::kPointBytes};
  const curves::Scalar scalar = curves::Scalar::draw();
  std::vector<std::byte> points(texts.size() * curves::kPointBytes);
  const auto multiply = [&] {
    return multiplier->multiply(hashing, scalar, std::span(texts), points);
  };
  bool isRight = multiply();
  const Stopwatch watch;
  size_t count = 0;
  for (; watch.seconds() < kSeconds; count += texts.size())
    isRight &= multiply();
  const double rate = count / watch.seconds();

  // The last product must be the one that the CPU makes alone.
  std::array<std::byte, curves::kPointBytes> expected{};
  isRight &= curves::makeMultiplier("cpu", 1)->multiply(hashing, scalar, std::span(texts).last(1),
                                                        expected);
  if (!isRight || !std::ranges::equal(expected, std::span(points).last(expected.size())))
    fail(Fault::Machine, "a multiplication on the curve gave a wrong point");
  return rate;
}

} // namespace wavegate::bench
