#include "runtime/clear/simulate.h"
#include "runtime/plan/guards.h"
#include "test/unit/dual/dual_run.h"
#include "test/unit/plan/grid_plans.h"

#include <gtest/gtest.h>

namespace wavegate::test {
namespace {

using plan::Type;

Type enumOf(size_t members, uint32_t bits) {
  return {Type::Kind::Enum, bits, std::vector<std::string>(members, "member")};
}

Type optionalOf(const Type &value) {
  return {.kind = Type::Kind::Struct,
          .names = {"value", "present"},
          .parts = {value, Type()},
          .form = Type::Form::Optional};
}

Type listOf(const Type &item, const plan::Affine &bound) {
  return {.kind = Type::Kind::Struct,
          .names = {"items", "length"},
          .parts = {arrayType(item, bound), unsignedType(32)},
          .form = Type::Form::Bounded};
}

/// The other party learns the giver's input, as the guards leave it.
plan::Plan showingPlan(const Type &type, plan::Party giver, std::optional<char> filling = {}) {
  plan::Plan plan{.program = "Show",
                  .sizes = {{"N", 6}},
                  .filling = filling,
                  .inputs = {{"given", giver, type}},
                  .outputs = {{"shown", otherParty(giver), type}}};
  plan.stores = plan::interfaceStores(plan.inputs, plan.outputs);
  const size_t count = plan.stores.size() / 2;
  for (size_t store = 0; store < count; ++store) {
    const plan::Store &input = plan.stores[store];
    const auto position = plan::ownPosition(1, input.shape.size());
    plan::Stage stage{input.name, {"i", "j", "k"}, input.shape};
    stage.indices.resize(position.size());
    stage.schedule.resize(position.size());
    stage.classes = {{.name = "copy",
                      .region = {{}},
                      .circuit = store,
                      .reads = {{store, position, lowBits(input.bits)}},
                      .writes = {{count + store, position, lowBits(input.bits)}}}};
    plan.stages.push_back(stage);
    plan.circuits.push_back(copyCircuit(input.bits));
  }
  plan::guardInputs(plan);
  plan::verify(plan);
  return plan;
}

/// Draws any bits for a type, and says what value they must act as.
struct AnyBits {
  void add(const Type &type, bool isKept) {
    if (type.form == Type::Form::Optional) {
      const bool isPresent = random() % 2 != 0;
      add(type.parts[0], isKept && isPresent);
      put(isPresent, isKept && isPresent, 1);
    } else if (type.form == Type::Form::Bounded) {
      const uint64_t bound = type.parts[0].lengthAt(sizes);
      const uint64_t length = random() % 4 == 0 ? random() : random() % (bound + 2);
      for (uint64_t i = 0; i < bound; ++i)
        add(type.parts[0].parts[0], isKept && i < length);
      put(length, isKept ? std::min(length, bound) : 0, 32);
    } else if (type.kind == Type::Kind::Array) {
      for (int64_t i = 0; i < type.lengthAt(sizes); ++i)
        add(type.parts[0], isKept);
    } else {
      const uint64_t code = random() % (1 << type.bits);
      const size_t codes = type.names.size() + type.letters.size();
      put(code, isKept && (codes == 0 || code < codes) ? code : 0, type.bits);
    }
  }

  void put(uint64_t raw, uint64_t meaning, uint32_t bits) {
    for (uint32_t bit = 0; bit < bits; ++bit) {
      given.push_back(raw >> bit & 1);
      meant.push_back(meaning >> bit & 1);
    }
  }

  std::mt19937 random;
  std::vector<int64_t> sizes;
  SecretBits given;
  SecretBits meant;
};

TEST(Guards, MakeAnyBitsAValueOfTheirType) {
  const plan::Affine n = plan::Affine::variable(0);
  const Type letter{.kind = Type::Kind::Alphabet, .bits = 3, .letters = "ACGTN"};
  for (const Type &type :
       {enumOf(3, 2), enumOf(1, 1), arrayType(letter, n), optionalOf(unsignedType(7)),
        listOf(letter, 4), listOf(optionalOf(enumOf(6, 3)), n), listOf(listOf(letter, n), 3),
        arrayType(optionalOf(listOf(unsignedType(4), n + 1)), 2)}) {
    const plan::Plan plan = showingPlan(type, plan::Party::Alice);
    for (uint32_t seed = 0; seed < 70; ++seed) {
      AnyBits any{std::mt19937(seed), {seed % 7}};
      any.add(type, true);
      const auto outputs = clear::simulatePacked(schedule::Schedule(plan, any.sizes),
                                                 {PackedBits(any.given), {}}, [](uint64_t) {});
      ASSERT_EQ(outputs.bob.unpacked(), any.meant) << plan.stores[0].name << ", seed " << seed;
    }
  }
}

TEST(Guards, EndATextAtItsFirstFilling) {
  const auto shown = [](const char *letters, const std::vector<uint8_t> &codes) {
    const Type text = arrayType({.kind = Type::Kind::Alphabet, .bits = 2, .letters = letters}, 4);
    const plan::Plan plan = showingPlan(arrayType(text, 2), plan::Party::Alice, '$');
    PackedBits given;
    for (const uint8_t code : codes)
      given.append(code, 2);
    const SecretBits bits =
        clear::simulatePacked(schedule::Schedule(plan, {0}), {given, {}}, [](uint64_t) {
        }).bob.unpacked();
    std::string result;
    for (size_t i = 0; i < bits.size(); i += 2)
      result += letters[bits[i] + 2 * bits[i + 1]];
    return result;
  };
  EXPECT_EQ(shown("AC$", {1, 3, 2, 1, 0, 1, 1, 2}), "CA$$ACC$");
  EXPECT_EQ(shown("$AC", {1, 3, 2, 1, 2, 1, 2, 1}), "A$$$CACA");
}

TEST(Guards, CostNothingWhereAllCodesAreUsed) {
  EXPECT_EQ(showingPlan(arrayType(enumOf(4, 2), 5), plan::Party::Bob).stages.size(), 1);
}

TEST(Guards, GiveACheatTheResultOfAValidCode) {
  for (const plan::Party cheat : plan::kParties) {
    DualRun both(showingPlan(arrayType(enumOf(3, 2), 2), cheat), cheat);
    both.honest.sizes = both.cheat.sizes = {0};
    both.cheat.input = {1, 1, 0, 1};
    both.run();
    EXPECT_EQ(both.honest.output, (SecretBits{0, 0, 0, 1})) << both.honest.message;
  }
}

} // namespace
} // namespace wavegate::test
