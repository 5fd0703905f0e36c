// The scalars and the items of an intersection: they steer no branch, and outlive no run.
#include "runtime/curves/cpu/multiplier.h"
#include "runtime/sets/intersection.h"
#include "test/unit/secrets/parties.h"
#include "test/unit/secrets/register_spills.h"

#include <valgrind/memcheck.h>

namespace wavegate::test {
namespace {

TEST(ConstantTimeOfCurves, WithEveryInstructionSet) {
  if (RUNNING_ON_VALGRIND == 0)
    GTEST_SKIP() << "valgrind.ConstantTime runs this";
  const unsigned before = VALGRIND_COUNT_ERRORS;
  randomSource.isTainted = true;
  const curves::Scalar scalar = curves::Scalar::draw();
  randomSource.isTainted = false;
  std::string item = "a secret item";
  VALGRIND_MAKE_MEM_UNDEFINED(item.data(), item.size());
  const std::string_view items[] = {item};
  const curves::Forms blinding{curves::domainOf("in"), {}, curves::kPointBytes};
  const curves::Forms tagging{{}, curves::domainOf("out"), 8};
  std::array<std::byte, curves::kPointBytes> point{};
  std::array<std::byte, 8> tag{};
  const auto expectTainted = [&] {
    uint8_t undefinedBits = 0;
    EXPECT_TRUE(VALGRIND_GET_VBITS(tag.data(), &undefinedBits, 1) == 1 && undefinedBits != 0);
  };
  for (const device::cpu::InstructionSet set : device::cpu::usableInstructionSets()) {
    // libsodium branches on whether a point is valid, which the peer knows.
    if (set < device::cpu::InstructionSet::AesNiAvx2)
      continue;
    const auto multiplier = curves::cpu::makeMultiplier(1, set);
    EXPECT_TRUE(multiplier->multiply(blinding, scalar, {items}, point));
    EXPECT_TRUE(
        multiplier->multiply(tagging, scalar.inverse(), std::span<const std::byte>(point), tag));
    expectTainted();
  }
  // What a GPU's thread does.
  curves::SignedDigits<3> digits{};
  scalar.exposeDigits(digits);
  auto *bytes = reinterpret_cast<uint8_t *>(point.data());
  std::ignore = curves::computeProduct(blinding, digits, curves::Operands(items)[0], bytes);
  std::ignore = curves::computeProduct(tagging, digits, {bytes, curves::kPointBytes},
                                       reinterpret_cast<uint8_t *>(tag.data()));
  expectTainted();
  EXPECT_EQ(VALGRIND_COUNT_ERRORS, before);
}

TEST(WipingOfSets, NoScalarOrItemOutlivesAnIntersection) {
#ifdef WAVEGATE_SANITIZED
  GTEST_SKIP() << "a sanitizer's memory cannot be searched";
#endif
  Traces traces;
  RegisterSpills spills;
  const auto play = [&](plan::Party party, transport::Link &link) {
    values::ItemList list({}, {});
    sets::pad(list, 300);
    for (const std::string_view item : list.items)
      traces.add(&item[1]);
    sets::ThreadPool pool(2);
    list.dropRepeats(sets::findFirsts(list.items, pool));
    const curves::Scalar scalar = curves::Scalar::draw();
    SecretVector<curves::SignedDigits<4>> digits(1);
    scalar.exposeDigits(digits[0]);
    traces.add(digits.data());
    traces.add(scalar.exposeBytes());
    traces.add(scalar.inverse().exposeBytes());
    EXPECT_TRUE(sets::intersect(link, {party, sets::Reveal::Items, {300, 300}},
                                {list.items, scalar, *curves::makeMultiplier("cpu", 2), pool}));
  };
  {
    Links links = Loopback().link();
    std::thread alice([&] {
      const StackWiper wiper;
      play(plan::Party::Alice, links.listening);
    });
    std::thread([&] {
      const StackWiper wiper;
      play(plan::Party::Bob, links.connecting);
    }).join();
    alice.join();
  }
  spills.spillThisThread();
  EXPECT_EQ(traces.countAnywhere(), 0);
}

} // namespace
} // namespace wavegate::test
