#include "runtime/plan/cost.h"
#include "runtime/plan/knowledge.h"
#include "test/unit/plan/failure.h"
#include "test/unit/plan/grid_plans.h"

namespace wavegate::test {
namespace {

using namespace plan;
using Op = Formula::Op;

const std::vector<std::string> kNames = {"N", "i", "j"};
using Kind = Type::Kind;

const Affine kRow = Affine::variable(1);
const Affine kColumn = Affine::variable(2);

TEST(Affine, FormatsAsPeopleWrite) {
  EXPECT_EQ(Affine().format(kNames), "0");
  EXPECT_EQ((kRow * 2 - kColumn + 1).format(kNames), "2*i - j + 1");
  EXPECT_EQ((kRow * -1 - 7).format(kNames), "-i - 7");
  EXPECT_EQ((kColumn * -11 + Affine::variable(0)).format(kNames), "N - 11*j");
}

TEST(SlicesBack, AreUnknownForAReadOfNowhere) {
  Stage stage;
  stage.schedule = {5};
  const auto back = [&](const Affine &index) {
    return slicesBack(Plan(), stage, SlotClass(), {.position = {index}}, stage, 0);
  };
  EXPECT_EQ(back(Affine::variable(0) - 2), 10);
  EXPECT_EQ(back(kNowhere), std::nullopt);
}

TEST(Affine, ParsesWhatItFormats) {
  const Point factors = {0, 1, -1, 11, -21, INT64_MAX, INT64_MIN};
  for (const int64_t a : factors) {
    for (const int64_t b : factors) {
      for (const int64_t c : factors) {
        const Affine affine = kRow * a + kColumn * b + c;
        EXPECT_EQ(Affine::parse(affine.format(kNames), kNames), affine) << affine.format(kNames);
      }
    }
  }
}

TEST(Affine, RefusesOtherText) {
  for (const char *text : {"", " ", "k", "i +", "i + ", "i+j", "i * j", "i*j", "2i", "2*", "2*3",
                           "--i", "i ", "1.5", "99999999999999999999"})
    EXPECT_EQ(Affine::parse(text, kNames), std::nullopt) << text;
}

TEST(Affine, EvaluatesBoundsAndSubstitutes) {
  const Affine affine = kRow * 2 - kColumn * 3 + 1;
  EXPECT_EQ(affine.evaluate(Point{9, 5, 4}), -1);
  EXPECT_EQ(affine.range(std::vector<Interval>{{0, 0}, {1, 5}, {-2, 4}}), (Interval{-9, 17}));
  EXPECT_EQ(affine.substitute(std::vector<Affine>{0, kColumn + 1, kColumn}), 3 - kColumn);
  EXPECT_TRUE((kColumn - kColumn).isConstant());
  EXPECT_EQ(kColumn.soleVariable(), 2);
  EXPECT_EQ((kColumn + 1).soleVariable(), std::nullopt);
  EXPECT_EQ((kRow + kColumn).soleVariable(), std::nullopt);
}

TEST(Affine, FailsOnOverflow) {
  expectFailure([] { std::ignore = Affine(INT64_MAX) + 1; }, "64 bits");
  expectFailure([] { std::ignore = kRow * INT64_MIN * -1; }, "64 bits");
  expectFailure([] { std::ignore = (kRow * 2).evaluate(Point{0, INT64_MAX}); }, "64 bits");
  expectFailure([] { std::ignore = Interval{INT64_MIN + 1, 5}.count(); }, "64 bits");
}

TEST(Formula, IsDefinedForAllOperands) {
  struct Case {
    Op op;
    int64_t a, b, result;
    uint32_t immediate = 0;
  };
  const std::vector<Case> cases = {{Op::Add, INT64_MAX, 1, INT64_MIN},
                                   {Op::Subtract, 3, 5, -2},
                                   {Op::Multiply, INT64_MAX, 2, -2},
                                   {Op::Divide, -7, 2, -3},
                                   {Op::Divide, 5, 0, 0},
                                   {Op::Divide, INT64_MIN, -1, INT64_MIN},
                                   {Op::Remainder, -7, 2, -1},
                                   {Op::Remainder, 5, 0, 5},
                                   {Op::Remainder, INT64_MIN, -1, 0},
                                   {Op::And, 12, 10, 8},
                                   {Op::Or, 12, 10, 14},
                                   {Op::Xor, 12, 10, 6},
                                   {Op::ShiftLeft, -3, 2, -12},
                                   {Op::ShiftLeft, 3, -1, 3},
                                   {Op::ShiftLeft, 3, 64, 0},
                                   {Op::ShiftRight, -100, 3, -13},
                                   {Op::ShiftRight, -1, 99, -1},
                                   {Op::ShiftRight, 9, -1, 9},
                                   {Op::Equal, 4, 4, -1},
                                   {Op::Equal, 4, 5, 0},
                                   {Op::Less, -1, 0, -1},
                                   {Op::Less, 0, 0, 0},
                                   {Op::Select, 2, 8, 8},
                                   {Op::Select, 0, 8, 77},
                                   {Op::Signed, 200, 0, -56, 8},
                                   {Op::Signed, -5, 0, -5, 64},
                                   {Op::Lookup, 2, 0, 7},
                                   {Op::Lookup, 3, 0, 0},
                                   {Op::Lookup, -1, 0, 0}};
  const std::vector<Table> tables = {{5, 6, 7}};
  for (const Case &test : cases) {
    Formula formula;
    formula.nodes = {
        {.term = kRow}, {.term = kColumn}, {.term = 77}, {test.op, {0, 1, 2}, test.immediate}};
    EXPECT_EQ(formula.evaluate(Point{0, test.a, test.b}, tables), test.result)
        << nameOf(test.op) << " " << test.a << " " << test.b;
    EXPECT_EQ(formulaOpNamed(nameOf(test.op)), test.op);
  }
}

TEST(Cost, AddsBytesAndGatesButNotRounds) {
  plan::Cost cost{{1000, 30}, 4, 7};
  cost += {{250, 2000}, 2, 1};
  EXPECT_EQ(cost.bytes(), 3280);
  EXPECT_EQ(cost.andGates, 8);
  EXPECT_DOUBLE_EQ(cost.secondsOn({8000, 0.25}), 2.03 + 4 * 0.25);
  EXPECT_DOUBLE_EQ((Cost{{100, 10}}.secondsOn({800, 8, 0})), 10);
  EXPECT_DOUBLE_EQ((Cost{{100, 10}}.secondsOn({8, 800, 0})), 100);
  test::expectFailure([&] { cost += {{0, INT64_MAX}}; }, "64 bits");
  test::expectFailure([&] { cost += {.andGates = UINT64_MAX}; }, "64 bits");
}

TEST(Knowledge, FollowsTheGates) {
  using enum plan::KnownBy;
  plan::Circuit circuit = test::copyCircuit(4);
  const auto input = plan::Circuit::input;
  circuit.addGate(plan::GateKind::Xor, input(0), input(1));
  circuit.addGate(plan::GateKind::And, input(2), input(3));
  circuit.addGate(plan::GateKind::Xor, input(1), input(2));
  const plan::Plan single = test::singleSlotPlan(circuit);
  std::vector<plan::KnownBy> known;
  std::vector<bool> hasAnd;
  for (const plan::Origins node : plan::originsOf(single, single.stages[0].classes[0])) {
    known.push_back(node.knownBy());
    hasAnd.push_back(node.andGates);
  }
  EXPECT_THAT(known, testing::ElementsAre(Public, Alice, Alice, Bob, Bob, Alice, Bob, Nobody));
  EXPECT_THAT(hasAnd, testing::ElementsAre(0, 0, 0, 0, 0, 0, 1, 0));
}

TEST(Circuit, FoldsConstantsAndCountsAnds) {
  Circuit circuit{.inputCount = 2};
  const Literal a = Circuit::input(0);
  EXPECT_EQ(circuit.addGate(GateKind::And, a, Literal::constant(true)), a);
  EXPECT_EQ(circuit.addGate(GateKind::And, Literal::constant(false), a), Literal::constant(false));
  EXPECT_EQ(circuit.addGate(GateKind::Xor, a, Literal::constant(true)), ~a);
  EXPECT_TRUE(circuit.gates.empty());
  const Literal both = circuit.addGate(GateKind::And, a, Circuit::input(1));
  const Literal sum = circuit.addGate(GateKind::Xor, ~both, a);
  EXPECT_TRUE(sum.inverted());
  circuit.addGate(GateKind::And, sum, a);
  circuit.addGate(GateKind::And, a, a);
  EXPECT_EQ(circuit.andCount(), 3);
  EXPECT_EQ(circuit.andDepth(), 2);
}

/// Each test spoils one part of the wavefront plan.
class Verifier : public testing::Test {
protected:
  void rejects(const std::string &words, const std::function<void()> &spoil) {
    plan = wavefrontPlan();
    verify(plan);
    spoil();
    expectFailure([&] { verify(plan); }, words);
  }
  void rejectsType(const std::string &words, const Type &type) {
    rejects(words, [&] { plan.outputs[0].type = type; });
  }
  Stage &grid() { return plan.stages[0]; }
  SlotClass &inner() { return grid().classes[0]; }
  SlotClass &finish() { return plan.stages[1].classes[0]; }
  Formula::Node &product() { return inner().publics[1].value.nodes[2]; }

  Plan plan;
};

TEST_F(Verifier, ChecksTheInterface) {
  rejects("sizes: a variable's name is repeated", [&] { plan.sizes[1].name = "N"; });
  rejects("name is malformed", [&] { plan.sizes[1].name = "2M"; });
  rejects("a maximum is negative", [&] { plan.sizes[0].max = -1; });
  rejectsType("field alice: a width is out of range", unsignedType(0));
  rejectsType("a width is out of range", arrayType(unsignedType(kMaxScalarBits + 1), 1));
  rejectsType("a Boolean has one bit", {.kind = Kind::Boolean, .bits = 2});
  rejectsType("a Char has eight bits", {.kind = Kind::Char, .bits = 7});
  rejectsType("an enum does not fit", {.kind = Kind::Enum, .names = {"a", "b", "c"}});
  rejectsType("an alphabet does not fit", {.kind = Kind::Alphabet, .letters = "ACG"});
  rejectsType("an array has one element type", {.kind = Kind::Array});
  rejectsType("need a name each", {.kind = Kind::Struct, .names = {"x", "x"}, .parts = {{}, {}}});
  using Form = Type::Form;
  rejectsType("a decimal is an int", {.kind = Kind::UInt, .form = Form::Decimal});
  rejectsType("places are out of range", {.kind = Kind::Int, .places = 1});
  rejectsType("places are out of range",
              {.kind = Kind::Int, .form = Form::Decimal, .places = kMaxPlaces + 1});
  rejectsType("32 or 64 bits", {.kind = Kind::UInt, .bits = 16, .form = Form::Float});
  rejectsType("at most 256 bits", {.kind = Kind::UInt, .bits = 257, .form = Form::Digest});
  rejectsType("neither hexadecimal",
              {.kind = Kind::UInt, .isHexadecimal = true, .form = Form::Digest});
  rejectsType("an optional is", {.form = Form::Optional});
  rejectsType("an optional is", {.kind = Kind::Struct,
                                 .names = {"value", "present"},
                                 .parts = {{}, unsignedType(1)},
                                 .form = Form::Optional});
  for (const std::vector<Type> &parts :
       {std::vector<Type>{{}, unsignedType(32)}, {arrayType({}, 2), unsignedType(31)}})
    rejectsType("a bounded list is", {.kind = Kind::Struct,
                                      .names = {"items", "length"},
                                      .parts = parts,
                                      .form = Form::Bounded});
  rejectsType("a variable is unknown", arrayType({}, Affine::variable(2)));
  rejects("do not begin with the inputs", [&] { plan.stores[1].bits = 9; });
}

TEST_F(Verifier, ChecksStoresAndCircuits) {
  rejects("store cell: it is too wide", [&] { plan.stores[4].bits = UINT32_MAX; });
  rejects("a variable is unknown", [&] { plan.stores[5].shape[0].low = Affine::variable(2); });
  rejects("no stage writes it", [&] { plan.stores.push_back({"spare", 1, {}, 2}); });
  rejects("circuit 1: it is too large", [&] { plan.circuits[1].inputCount = kMaxCircuitNodes; });
  rejects("bad operand", [&] { plan.circuits[0].gates[0].left = {49, false}; });
  rejects("bad operand", [&] { plan.circuits[0].gates[0].right = Literal::constant(true); });
  rejects("bad operand", [&] { plan.circuits[0].gates[1].left = {1, true}; });
  rejects("an output does not exist", [&] { plan.circuits[1].outputs[0] = {9, false}; });
}

TEST_F(Verifier, ChecksStages) {
  rejects("stage grid: it has too many indices", [&] { grid().indices.resize(5); });
  rejects("one entry for each index", [&] { grid().schedule.pop_back(); });
  rejects("name is repeated", [&] { grid().indices[0] = "M"; });
  rejects("name is malformed", [&] { grid().indices[0] = "i j"; });
  rejects("with no indices it has one class", [&] { plan.stages[1].classes.clear(); });
  rejects("too steep", [&] { grid().schedule[0] = INT64_MIN; });
  rejects("common factor", [&] { grid().schedule = {2, -4}; });
}

TEST_F(Verifier, ChecksClasses) {
  rejects("class inner: its lag is too large", [&] { inner().lag = INT64_MAX; });
  rejects("a variable is unknown", [&] { inner().region = {{Affine::variable(4)}}; });
  rejects("its circuit does not exist", [&] { inner().circuit = 3; });
  rejects("a store does not exist", [&] { inner().reads[0].store = 6; });
  rejects("its store's dimensions", [&] { inner().reads[0].position.pop_back(); });
  rejects("a bit lies outside", [&] { inner().reads[0].bits[0] = 8; });
  rejects("only 64 bits", [&] { inner().publics[0].bits[0] = 64; });
  rejects("its circuit's inputs", [&] { inner().reads.pop_back(); });
  rejects("its circuit's outputs", [&] { inner().writes[0].bits.pop_back(); });
  rejects("result is not a gate", [&] { finish().callResults = {0}; });
  rejects("a formula is empty", [&] { inner().publics[0].value = {}; });
  rejects("uses a later one", [&] { product().operands[1] = 2; });
  rejects("a table does not exist", [&] { product() = {Op::Lookup}; });
  rejects("a width in a formula", [&] { product() = {Op::Signed}; });
}

TEST_F(Verifier, ChecksWhoWritesAndWhen) {
  rejects("it writes an input", [&] { finish().writes[0] = {0, {Affine(0)}, lowBits(8)}; });
  rejects("at another lag", [&] { grid().classes[1].writes[0].store = 4; });
  rejects("by another stage",
          [&] { finish().writes[0] = {5, {Affine(0), Affine(0)}, lowBits(8)}; });
  rejects("not its own", [&] { inner().writes[0].position[0] = Affine(0); });
  rejects("one place twice", [&] { finish().writes[1].store = 2; });
  rejects("one place twice", [&] { inner().writes[0].bits[1] = 0; });
  rejects("the shape of its stage", [&] { plan.stores[4].shape[0].low = 1; });
  rejects("it reads what it writes", [&] { finish().reads[0] = finish().writes[0]; });
  rejects("not yet written", [&] { std::swap(plan.stages[0], plan.stages[1]); });
  rejects("no longer kept", [&] { finish().reads[0].store = 4; });
}

} // namespace
} // namespace wavegate::test
