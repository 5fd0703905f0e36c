#include "runtime/clear/simulate.h"
#include "runtime/formats/bristol.h"
#include "runtime/formats/circuit_files.h"
#include "runtime/formats/shdl.h"
#include "runtime/formats/truth_table.h"
#include "runtime/formats/type_notes.h"
#include "runtime/plan_views/figures.h"
#include "runtime/plan_views/flatten.h"
#include "runtime/values/input.h"
#include "test/unit/plan/failure.h"
#include "test/unit/plan/grid_plans.h"
#include "test/unit/plan/scratch_folder.h"
#include "test/unit/test_data.h"
#include "test/unit/values/as_json.h"

#include <nlohmann/json.hpp>

#include <set>

namespace wavegate::test {
namespace {

namespace fs = std::filesystem;
using namespace formats;
using plan::Circuit;
using plan::GateKind;
using plan::Literal;
using plan::Party;
using plan::Plan;
using schedule::Schedule;
using Results = std::pair<std::string, std::string>;

/// Runs a plan with no sizes, from each party's JSON to each party's JSON.
class Runner {
public:
  explicit Runner(Plan source) : plan(std::move(source)), schedule(plan, {}) {}

  Results operator()(const std::string &alice, const std::string &bob) const {
    const auto bits = [&](const std::string &text, Party party) {
      return values::encode(values::Document::fromBytes(text, "in"),
                            plan::fieldsOf(plan.inputs, party), {}, {});
    };
    const clear::Outputs outputs =
        clear::simulate(schedule, bits(alice, Party::Alice), bits(bob, Party::Bob));
    return {values::formatJson(outputs.alice, plan::fieldsOf(plan.outputs, Party::Alice), {}),
            values::formatJson(outputs.bob, plan::fieldsOf(plan.outputs, Party::Bob), {})};
  }

  Plan plan;
  Schedule schedule;
};

Netlist bristol(const std::string &text) { return parseBristol({"b.txt", text}); }

Netlist shdl(const std::string &circuit, const std::string &format) {
  return parseShdl({"x.circuit", circuit}, {"x.fmt", format});
}

SecretBits bitsOf(uint32_t value, size_t count) {
  SecretBits bits;
  for (size_t bit = 0; bit < count; ++bit)
    bits.push_back(value >> bit & 1);
  return bits;
}

/// The circuit of one truth table, checked on every row.
Circuit checkedTable(uint32_t table, uint32_t arity) {
  Circuit circuit{.inputCount = arity};
  const std::array inputs = {Circuit::input(0), Circuit::input(1), Circuit::input(2),
                             Circuit::input(3)};
  circuit.outputs = {addTruthTable(circuit, table, std::span(inputs).first(arity))};
  for (uint32_t row = 0; row < 1U << arity; ++row)
    EXPECT_EQ(evaluateCircuit(circuit, bitsOf(row, arity))[0], table >> row & 1) << table;
  return circuit;
}

TEST(TruthTables, TakeTheFewestAnds) {
  // By search: the functions of three inputs that need no AND, and those that need at most one.
  std::set<uint32_t> affine = {0};
  for (const uint32_t term : {0xff, 0xaa, 0xcc, 0xf0})
    for (const uint32_t table : std::set(affine))
      affine.insert(table ^ term);
  std::set<uint32_t> oneAnd;
  for (const uint32_t a : affine)
    for (const uint32_t b : affine)
      for (const uint32_t c : affine)
        oneAnd.insert((a & b) ^ c);
  for (uint32_t table = 0; table < 256; ++table)
    EXPECT_EQ(checkedTable(table, 3).andCount(), 2 - oneAnd.count(table) - affine.count(table));
  for (uint32_t arity = 0; arity < 3; ++arity)
    for (uint32_t table = 0; table < 1U << (1U << arity); ++table)
      EXPECT_EQ(checkedTable(table, arity).andCount(), arity == 2 && std::popcount(table) % 2 == 1);
  for (uint32_t table = 0; table < 1 << 16; table += 97)
    EXPECT_LE(checkedTable(table, 4).andCount(), 5);
}

TEST(TruthTables, FoldConstantOperands) {
  constexpr uint32_t kChoice = 0b10101100; // The first if the third, else the second.
  Circuit circuit{.inputCount = 2};
  const Literal a = Circuit::input(0);
  const Literal b = Circuit::input(1);
  EXPECT_EQ(addTruthTable(circuit, kChoice, std::array{a, b, Literal::constant(true)}), a);
  EXPECT_EQ(addTruthTable(circuit, kChoice, std::array{a, b, Literal::constant(false)}), b);
  EXPECT_EQ(addTruthTable(circuit, kChoice,
                          std::array{Literal::constant(false), Literal::constant(true), b}),
            ~b);
  EXPECT_TRUE(circuit.gates.empty());
}

const std::string kGates =
    "// Constants may come first, and a gate may read an output.\n"
    "0 gate arity 0 table [1] inputs []\n"
    "1 input\t\t//output$input.bob$0\n"
    "2 input\n"
    "3 output input\n"
    "4 output gate arity 2 table [ 0 1 0 0 ] inputs [ 2 1 ]\n"
    "5 output gate arity 4 table [0 0 0 0 0 0 0 0 0 0 0 0 0 1 1 0] inputs [4 1 3 0]//\n";
const std::string kPorts = "Bob input integer \"input.bob\" [ 1 ]\n"
                           "Alice input integer \"input.alice\" [ 2 3 ]\n"
                           "Alice output integer \"output.alice\" [ 4 3 ]\n"
                           "Bob output integer \"output.bob\" [ 5 ]\n\n";

TEST(Shdl, RunsWithSignedValues) {
  const Runner run(planOf(shdl(kGates, kPorts)));
  EXPECT_EQ(run("-1", "false"), Results("-1", "true"));
  EXPECT_EQ(run("-1", "true"), Results("-2", "true"));
  EXPECT_EQ(run("-2", "false"), Results("-2", "false"));
  EXPECT_EQ(run("1", "false"), Results("1", "false"));
}

TEST(Shdl, KeepsACircuitExactly) {
  for (uint32_t seed = 0; seed < 10; ++seed) {
    Netlist netlist{randomCircuit(3, 6, 5, 8, seed),
                    {{"b", Party::Bob, 1}, {"a[i - 1]", Party::Alice, 2}},
                    {{"c", Party::Bob, 9}}};
    Circuit &circuit = netlist.circuit;
    circuit.outputs.insert(circuit.outputs.end(), {~circuit.outputs[0], Literal(), ~Literal()});
    const ShdlText text = formatShdl(netlist);
    EXPECT_EQ(shdl(text.circuit, text.format), netlist);
  }
}

TEST(Shdl, NamesTheLineAtFault) {
  const auto refuses = [](const std::string &gate, const std::string &port, const char *words) {
    expectFailure([&] { std::ignore = planOf(shdl(kGates + gate, kPorts + port)); }, words);
  };
  refuses("7 input", "", "x.circuit:8: expected wire 6, but found wire 7");
  refuses("6 input", "", "x.circuit:8: input wire 6 has no owner in x.fmt");
  refuses("6 \x1b", "", R"(expected "input" or "gate", but found "\x1b")");
  refuses("6 gate arity 5", "", "the arity is 5, and the limit is 4");
  refuses("6 gate arity 99999999999", "", "is too large for the gate's arity");
  refuses("6 gate arity 1 table [ 0 ] inputs [ 1 ]", "", "expected a table of 2 entries");
  refuses("6 gate arity 1 table [ 0 1 1 ] inputs [ 1 ]", "", R"(expected "inputs", but found "1")");
  refuses("6 gate arity 1 table [ 0 1 ] inputs [ 6 ]", "",
          "reads wire 6, which is not yet defined");
  refuses("6 gate arity 1 table [ 0 1 ] inputs [ -1 ]", "", "expected a wire's number");
  refuses("6 gate arity 1 table [ 0 1 ] inputs [ 1 2 ]", "", "expected the end of the line");
  refuses("", "Eve input", R"(x.fmt:6: expected "Alice" or "Bob", but found "Eve")");
  refuses("", "Bob input integer \"x [ 9 ]", "expected a name in quotes");
  refuses("", "Bob input integer \"x\" [ ]", "expected a wire's number");
  refuses("", "Bob input integer \"x\" [ 2 ]", "x.fmt:6: wire 2 is listed as an input twice");
  refuses("", "Bob input integer \"x\" [ 4 ]", "x.fmt:6: wire 4 is not an input of x.circuit");
  refuses("", "Bob output integer \"x\" [ 6 ]", "x.fmt:6: wire 6 does not exist");
  refuses("", "Bob output integer \"output.bob\" [ 1 ]",
          "gives Bob two ports named \"output.bob\"");
  refuses("", "Bob output integer \"\xff\" [ 1 ]", "not printable");
}

TEST(Shdl, KeepsTheFormOfAScalar) {
  using Form = plan::Type::Form;
  for (const plan::Type &type :
       {plan::Type{.kind = plan::Type::Kind::Int, .bits = 9, .form = Form::Decimal, .places = 2},
        {.kind = plan::Type::Kind::UInt, .bits = 32, .form = Form::Float},
        {.kind = plan::Type::Kind::UInt, .bits = 5, .form = Form::Digest}}) {
    const std::string note = spell(type);
    const NamedText file{.name = "note", .text = note};
    WordReader line(file);
    ASSERT_TRUE(line.nextLine());
    EXPECT_EQ(readScalarType(line), type) << note;
  }
}

TEST(Shdl, RefusesADamagedTypeNote) {
  const auto refuses = [](const std::string &note, const char *words) {
    const std::string gates = "0 output input //output$x$0 wavegate-type " + note;
    expectFailure(
        [&] {
          std::ignore = planOf(shdl(gates, R"(Bob input integer "x" [ 0 ]
                                                            Bob output integer "x" [ 0 ])"));
        },
        words);
  };
  refuses("0", "x.circuit:1: type 0 is not yet defined");
  refuses("1 = uint 1", "type 1 is not yet defined");
  refuses("0 = array 1", "expected the kind of a scalar");
  refuses("0 = uint", "expected a width");
  refuses("0 = uint 1 Red", "expected the end of the line");
  refuses("0 = uint 2", R"(the 2 bits of "x", but x.fmt has no such port)");
  refuses("0 = int 1 decimal", "expected a number of places");
  refuses("0 = uint 1 decimal 2", "a decimal is an int");
  refuses("0 = uint 1 float", "32 or 64 bits");
  refuses("0 = char 1", "a Char has eight bits");
  refuses("0 = enum 1 A B C", "an enum does not fit");
  refuses("0 = alphabet 1 256", "more than one byte");
}

TEST(Shdl, RebuildsTypesFromPaths) {
  const auto shown = [](const std::vector<std::string> &paths, uint32_t lastWidth = 2) {
    Netlist netlist;
    for (const std::string &path : paths) {
      netlist.outputs.push_back({path, Party::Bob, &path == &paths.back() ? lastWidth : 2});
      for (const uint8_t bit : bitsOf(netlist.outputs.size(), netlist.outputs.back().width))
        netlist.circuit.outputs.push_back(Literal::constant(bit != 0));
    }
    return Runner(planOf(netlist))("", "").second;
  };
  EXPECT_EQ(shown({"output.bob[1].y", "output.bob[1].x", "output.bob[0].y", "output.bob[0].x"}),
            R"([{"y":-1,"x":0},{"y":1,"x":-2}])");
  EXPECT_EQ(shown({"output.bob_a[0][1]", "output.bob_b", "output.bob_a[0][0]"}),
            R"({"bob_a":[[-1,1]],"bob_b":-2})");
  EXPECT_EQ(shown({"output.bob[1]", "output.bob[0]"}, 5), "[2,1]");
  EXPECT_EQ(shown({"x[0]", "x[4000000000]"}), R"({"x[0]":1,"x[4000000000]":-2})");
  EXPECT_EQ(shown({"x", "x.y"}), R"({"x":1,"x.y":-2})");
  EXPECT_EQ(shown({"[0]", "d[i - 1]"}), R"({"[0]":1,"d[i - 1]":-2})");
}

/// With inputs a (2 bits), b and c (1 and 2 bits): a & c, and then 1, not b, b, 0 from the lowest.
const std::string kAllGates = "6 12\n3 2 1 2\n2 2 4\n\n"
                              "4 2 0 1 3 4 6 7 MAND\n1 1 1 8 EQ\n1 1 2 5 NOT\n1 1 5 9 EQW\n"
                              "1 1 5 10 INV\n2 1 8 8 11 XOR\n";

TEST(Bristol, RunsEveryKindOfGate) {
  const Runner run(planOf(bristol(kAllGates)));
  EXPECT_EQ(run("3", "[0, 2]"), Results(R"(["0x2","0x3"])", R"(["0x2","0x3"])"));
  EXPECT_EQ(run("0x1", "[1, 3]").second, R"(["0x1","0x5"])");
  expectFailure([&] { run("3", "[0]"); }, "expected 2 values, but found 1");
  expectFailure([&] { run("3", "0"); }, "expected a list of 2 values");
}

TEST(Bristol, RunsTheGatesThatOtherToolsAdd) {
  const Circuit circuit = bristol("4 6\n2 1 1\n1 4\n2 1 0 1 2 OR\n2 1 0 1 3 NAND\n2 1 0 1 4 NOR\n"
                                  "2 1 0 1 5 XNOR\n")
                              .circuit;
  EXPECT_EQ(circuit.andCount(), 3);
  for (const bool a : {false, true})
    for (const bool b : {false, true})
      EXPECT_TRUE(evaluateCircuit(circuit, {a, b}) ==
                  SecretBits({a || b, !a || !b, !a && !b, a == b}));
}

TEST(Bristol, IsNotWrittenPastTheLimitsOfReading) {
  Netlist netlist{.circuit = {.inputCount = (1 << 24) + 1}};
  expectFailure([&] { std::ignore = formatBristol(netlist); }, "a Bristol circuit is 16777216");
}

TEST(Bristol, ReadsTheOldFormatAndSparseWires) {
  EXPECT_EQ(Runner(planOf(bristol("1 3\n1 1 1\n\n2 1 0 1 2 AND")))("1", "1").first, R"(["0x1"])");
  EXPECT_EQ(Runner(planOf(bristol("0 8\n8 0 4")))("0xa5", "").second, R"(["0xa"])");
  const Runner sparse(planOf(bristol("1 4000000000\n1 32\n1 1\n1 1 31 3999999999 INV")));
  EXPECT_EQ(sparse("0x7fffffff", "").first, R"(["0x1"])");
  expectFailure([&] { sparse("0xffffffffff", ""); }, "needs 40 bits, but UInt<32> has 32");
}

TEST(Bristol, NamesTheLineAtFault) {
  const auto refuses = [](const std::string &text, const char *words) {
    expectFailure([&] { bristol(text); }, words);
  };
  const std::string header = "1 4\n2 1 1\n1 1\n\n";
  refuses("1", "b.txt:1: expected the number of wires");
  refuses("1 4\n", "expected the widths");
  refuses("1 4\n1 1\n2 1 0 1 3 AND", "b.txt:2: expected three widths");
  refuses("1 4\n4000000000 1\n1 1", "b.txt:2: expected 4000000000 widths, but found 1");
  refuses("1 4\n2 1 1\n1 5", "b.txt:3: these are 5 bits, but the header gives 4 wires");
  refuses("1 4000000000\n1 3000000000\n1 1", "3000000000 bits, and the limit is 16777216");
  refuses(header, "b.txt:1: the header gives 1 gates, but the file has 0");
  refuses(header + "2 1 0 1 2 AND", "no gate writes the output wire 3");
  refuses(header + "2 1 0 2 3 AND", "b.txt:5: the gate reads wire 2, which is not yet written");
  refuses(header + "2 1 0 1 4 AND", "wire 4 does not exist");
  refuses(header + "2 1 0 1 1 AND", "wire 1 already has a value");
  refuses(header + "2 1 0 1 3 MUX", R"(or MAND, but found "MUX")");
  refuses(header + "2 1 0 1 3 INV", "INV cannot have 2 inputs and 1 outputs");
  refuses(header + "4000000000 1 0 1 3 AND", R"(expected a wire's number, but found "AND")");
  refuses(header + "1 1 2 3 EQ", "EQ takes the constant 0 or 1");
  refuses(header + "2 1 0 1 3 AND 7", "expected the end of the line");
}

TEST(Bristol, IsWrittenWithOneInputAParty) {
  Netlist netlist{copyCircuit(4),
                  {{"x", Party::Bob, 1}, {"y", Party::Alice, 2}, {"z", Party::Bob, 1}},
                  {{"u", Party::Bob, 3}, {"v", Party::Alice, 3}}};
  netlist.circuit.outputs.insert(netlist.circuit.outputs.end(), {Literal(), ~Literal()});
  const std::string text = formatBristol(netlist);
  EXPECT_THAT(text, testing::HasSubstr("\n2 2 2\n2 3 3\n\n"));
  EXPECT_THAT(text, testing::Not(testing::HasSubstr("EQ")));
  EXPECT_EQ(Runner(planOf(bristol(text)))("1", "2").first, R"(["0x5","0x2"])");

  netlist.inputs[1].party = Party::Bob;
  EXPECT_EQ(bristol(formatBristol(netlist)).inputs,
            (std::vector<Port>{{"input.bob", Party::Bob, 4}}));
  const Netlist constant{{.outputs = {~Literal(), Literal()}}, {}, {{"u", Party::Bob, 2}}};
  EXPECT_EQ(bristol(formatBristol(constant)).circuit, constant.circuit);
}

using CircuitFiles = InScratchFolder;

TEST_F(CircuitFiles, AreToldByContent) {
  for (const bool utf16 : {false, true}) {
    writeFile(scratch / "s.txt", windowsText(kGates, utf16));
    writeFile(scratch / "s.txt.fmt", windowsText(kPorts, utf16));
    writeFile(scratch / "b.circuit", windowsText("\n" + kAllGates, utf16));
    EXPECT_TRUE(isCircuit(scratch / "s.txt") && isCircuit(scratch / "b.circuit"));
    EXPECT_EQ(loadCircuit(scratch / "s.txt"), shdl(kGates, kPorts));
    EXPECT_EQ(loadCircuit(scratch / "b.circuit"), bristol(kAllGates));
  }
  const auto refuses = [&](const char *name, const char *words) {
    expectFailure([&] { std::ignore = loadCircuit(scratch / name); }, words);
  };
  refuses("s.txt.fmt", "is a format file");
  fs::remove(scratch / "s.txt.fmt");
  refuses("s.txt", "s.fmt is missing");
  writeFile(scratch / "p.txt", "// 1 2\nprogram P {}");
  refuses("p.txt", "neither an SHDL nor a Bristol circuit");
  EXPECT_FALSE(isCircuit(scratch / "p.txt") || isCircuit(scratch) || isCircuit(scratch / "absent"));
  expectFailure([&] { saveShdl({}, scratch / "x.fmt"); }, "two files", Fault::Usage);
}

TEST_F(CircuitFiles, KeepHexadecimalListsInASavedPlan) {
  savePlan(planOf(bristol(kAllGates)), scratch / "plan", "1");
  EXPECT_EQ(Runner(plan::loadPlan(scratch / "plan"))("3", "[0, 2]").second, R"(["0x2","0x3"])");
}

TEST_F(CircuitFiles, KeepAComparisonOnAllInputs) {
  Circuit less{.inputCount = 16};
  Literal borrow;
  for (uint32_t bit = 0; bit < 8; ++bit)
    borrow = addTruthTable(less, 0b11101000,
                           std::array{~Circuit::input(bit), Circuit::input(8 + bit), borrow});
  less.outputs = {borrow, ~borrow};
  const Plan plan = singleSlotPlan(less);
  const Netlist flat = flatten(plan, {});
  saveShdl(flat, scratch / "less.circuit");
  writeFile(scratch / "less.txt", exportBristol(flat));
  EXPECT_EQ(loadCircuit(scratch / "less.circuit"), flat);
  const Circuit again = loadCircuit(scratch / "less.txt").circuit;
  EXPECT_EQ(again.andCount(), 8);
  for (uint32_t both = 0; both < 1 << 16; ++both)
    ASSERT_TRUE(evaluateCircuit(again, bitsOf(both, 16)) ==
                bitsOf((both & 0xff) < both >> 8 ? 1 : 2, 2))
        << both;
}

Netlist expectFlatMatchesModel(const Plan &plan, const Point &sizes) {
  const Schedule schedule(plan, sizes);
  Netlist flat = flatten(plan, sizes);
  for (uint32_t seed = 0; seed < 6; seed += 2) {
    SecretBits inputs = randomBits(schedule.inputAddresses(Party::Alice).size(), seed);
    const SecretBits bob = randomBits(schedule.inputAddresses(Party::Bob).size(), seed + 1);
    PlanModel model(plan, sizes, inputs, bob);
    std::ranges::copy(bob, std::back_inserter(inputs));
    SecretBits expected = model.output(Party::Alice);
    std::ranges::copy(model.output(Party::Bob), std::back_inserter(expected));
    EXPECT_TRUE(evaluateCircuit(flat.circuit, inputs) == expected);
  }
  return flat;
}

TEST(Flatten, UnrollsAnyPlan) {
  EXPECT_TRUE(expectFlatMatchesModel(wavefrontPlan(), {0, 0}).circuit.gates.empty());
  EXPECT_EQ(expectFlatMatchesModel(wavefrontPlan(12, 6), {33, 35}).inputs[34],
            (Port{"input.bob[1]", Party::Bob, 8, 0}));
  const Plan cube = gridPlan({{{0, 2}, {0, 3}, {0, 4}}, {2, -3, 1}, {{-1, 0, 1}, {0, 1, 0}}, 4});
  EXPECT_EQ(expectFlatMatchesModel(cube, {}).outputs[21].name, "output.bob[1][0][1]");
  expectFlatMatchesModel(singleSlotPlan(randomCircuit(900, 1500, 1500, 23, 1)), {});
}

TEST(Flatten, DropsUnusedGatesAndStopsAtItsLimit) {
  Circuit circuit = copyCircuit(2);
  circuit.addGate(GateKind::And, Circuit::input(0), Circuit::input(1));
  const Plan plan = singleSlotPlan(circuit);
  EXPECT_EQ(flatten(plan, {}, 5).circuit, copyCircuit(2));
  for (const uint64_t limit : {3, 4})
    expectFailure([&] { std::ignore = flatten(plan, {}, limit); },
                  fmt::format("the limit of {} gates", limit));
}

/// "0x00a0" and "0xa0" are one number.
nlohmann::json withoutLeadingZeros(nlohmann::json numbers) {
  for (nlohmann::json &number : numbers) {
    const std::string text = number;
    number = "0x" + text.substr(std::min(text.find_first_not_of('0', 2), text.size() - 1));
  }
  return numbers;
}

TEST_F(CircuitFiles, FromBristolGiveTheirKnownAnswers) {
  const std::optional<fs::path> folder = testData("data/bristol");
  if (!folder)
    GTEST_SKIP() << "WAVEGATE_TEST_DATA is not set";
  const nlohmann::json vectors = nlohmann::json::parse(textOf(*folder / "vectors.json"));
  ASSERT_GE(vectors.size(), 14);
  for (const auto &[name, entry] : vectors.items()) {
    SCOPED_TRACE(name);
    const Netlist netlist = loadCircuit(*folder / name);
    EXPECT_EQ(netlist.circuit.andCount(), entry["and_gates"].get<uint32_t>());
    EXPECT_TRUE(bristol(formatBristol(netlist)) == netlist);
    const Runner run(planOf(netlist));
    for (const nlohmann::json &test : entry["cases"]) {
      const nlohmann::json &inputs = test["inputs"];
      const auto [alice, bob] = run(inputs[0].dump(), inputs.size() > 1 ? inputs[1].dump() : "");
      EXPECT_EQ(alice, bob);
      EXPECT_EQ(withoutLeadingZeros(nlohmann::json::parse(bob)).dump(),
                withoutLeadingZeros(test["outputs"]).dump());
    }
  }
  EXPECT_EQ(Runner(planOf(loadCircuit(*folder / "aes_128.txt")))(
                "0x000102030405060708090a0b0c0d0e0f", "0x00112233445566778899aabbccddeeff")
                .first,
            R"(["0x69c4e0d86a7b0430d8cdb78070b4c55a"])");
}

/// A circuit knows an enum's member only by its code, which it takes as signed.
nlohmann::json withCodes(nlohmann::json value, const plan::Type &type) {
  static const std::map<std::string, int> kCodes = {{"A", 0},   {"C", 1},        {"G", 2},
                                                    {"T", 3},   {"OffBoard", 0}, {"Miss", 1},
                                                    {"Hit", 2}, {"Sunk", 3}};
  if (value.is_string())
    return kCodes.at(value) << (32 - type.bits) >> (32 - type.bits);
  if (value.is_array())
    for (nlohmann::json &element : value)
      element = withCodes(element, type.parts[0]);
  return value;
}

void expectFairplayCase(const Runner &run, const nlohmann::json &test) {
  const auto of = [](const nlohmann::json &values, const std::vector<plan::Field> &fields,
                     Party party) {
    const std::vector<plan::Field> own = plan::fieldsOf(fields, party);
    return own.empty() ? nlohmann::json() : withCodes(values.at(plan::keyOf(party)), own[0].type);
  };
  const auto [alice, bob] = run(of(test, run.plan.inputs, Party::Alice).dump(),
                                of(test, run.plan.inputs, Party::Bob).dump());
  EXPECT_EQ(nlohmann::json::parse(alice).dump(),
            of(test["outputs"], run.plan.outputs, Party::Alice).dump());
  EXPECT_EQ(nlohmann::json::parse(bob).dump(),
            of(test["outputs"], run.plan.outputs, Party::Bob).dump());
}

TEST_F(CircuitFiles, FromFairplayGiveTheirKnownAnswers) {
  const std::optional<fs::path> folder = testData("data/fairplay");
  if (!folder)
    GTEST_SKIP() << "WAVEGATE_TEST_DATA is not set";
  int programs = 0;
  for (const fs::directory_entry &entry : fs::directory_iterator(*folder)) {
    if (!entry.is_directory())
      continue;
    SCOPED_TRACE(entry.path());
    ++programs;
    const nlohmann::json cases = nlohmann::json::parse(textOf(entry.path() / "cases.json"));
    const Runner original(planOf(loadCircuit(entry.path() / "fairplay.circuit")));
    EXPECT_LE(original.schedule.totals().andGates, cases["fairplay_nonxor_gates"].get<uint64_t>());
    saveShdl(flatten(original.plan, {}), scratch / "again.circuit");
    const Runner again(planOf(loadCircuit(scratch / "again.circuit")));
    for (const nlohmann::json &test : cases["cases"]) {
      expectFairplayCase(original, test);
      expectFairplayCase(again, test);
    }
  }
  EXPECT_EQ(programs, 10);
}

} // namespace
} // namespace wavegate::test
