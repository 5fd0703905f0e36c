#include "runtime/plan/files/plan_files.h"
#include "runtime/plan/notation.h"
#include "runtime/plan_views/figures.h"
#include "test/unit/plan/failure.h"
#include "test/unit/plan/grid_plans.h"
#include "test/unit/plan/scratch_folder.h"

#include <sys/stat.h>

#include <set>

namespace wavegate::test {
namespace {

namespace fs = std::filesystem;
using namespace plan;
using testing::ElementsAre;
using testing::HasSubstr;
using Kind = plan::Type::Kind;

/// The wavefront plan, with something for each key of plan.json but those of a party's own work.
Plan richPlan() {
  Plan plan = wavefrontPlan();
  plan.sizes = {{"N", 6}, {"M", 40}};
  plan.constants = {{"Gap", -7}};
  plan.tables = {{INT64_MIN, 3, INT64_MAX}, {}};
  const plan::Type record{
      .kind = Kind::Struct,
      .names = {"flag", "count", "letter", "suit", "price", "bases"},
      .parts = {{},
                {.kind = Kind::Int, .bits = 65, .isHexadecimal = true},
                {.kind = Kind::Char, .bits = 8},
                {.kind = Kind::Enum, .bits = 2, .names = {"a", "b", "é\""}},
                {.kind = Kind::Int, .bits = 9, .form = plan::Type::Form::Decimal, .places = 2},
                arrayType({.kind = Kind::Alphabet, .bits = 2, .letters = "ACGT"},
                          Affine::variable(0) * 2 - 1)},
      .isTuple = true};
  plan.outputs.push_back({"bob_more", Party::Bob, arrayType(record, 2)});
  const std::vector<plan::Store> own(plan.stores.begin() + 4, plan.stores.end());
  plan.stores = plan::interfaceStores(plan.inputs, plan.outputs);
  plan.stores.insert(plan.stores.end(), own.begin(), own.end());
  plan.stores.push_back({"spare", 1});
  plan.stages[0].form = "values, since it is a sample";
  for (plan::Stage &stage : plan.stages)
    for (plan::SlotClass &slots : stage.classes)
      for (auto *accesses : {&slots.reads, &slots.writes})
        for (plan::Access &access : *accesses)
          access.store += access.store >= 4 ? record.parts.size() : 0;
  plan::SlotClass &inner = plan.stages[0].classes[0];
  inner.callResults = {3, 4, 9};
  inner.reads[1].bits = {1, 2, 3, 7, 7, 7, 0, 5};
  std::vector<plan::Formula::Node> &nodes = inner.publics[1].value.nodes;
  nodes.insert(nodes.end(), {{Formula::Op::Signed, {2}, 2},
                             {Formula::Op::Lookup, {3}},
                             {Formula::Op::Select, {4, 0, 2}}});
  plan.circuits[2].outputs[0] = plan::Literal::constant(true);
  plan.circuits.push_back(randomCircuit(3, 2, 2, 2, 4));
  plan.circuits.emplace_back();
  return plan;
}

class PlanFiles : public InScratchFolder {
protected:
  fs::path folder() const { return scratch / "plan"; }
  void save(const Plan &plan = richPlan()) const { savePlan(plan, folder(), "1.2.3"); }

  static std::set<std::string> namesIn(const fs::path &path) {
    std::set<std::string> names;
    for (const fs::directory_entry &entry : fs::directory_iterator(path))
      names.insert(entry.path().filename());
    return names;
  }

  void refusesLoading(const std::string &words) const {
    expectFailure([&] { std::ignore = loadPlan(folder()); }, words);
  }

  void refusesEdit(const std::string &from, const std::string &to, const std::string &words,
                   const fs::path &file = "plan.json") const {
    const std::string original = textOf(folder() / file);
    const size_t at = original.find(from);
    ASSERT_NE(at, std::string::npos) << from;
    writeFile(folder() / file, std::string(original).replace(at, from.size(), to));
    refusesLoading(words);
    writeFile(folder() / file, original);
  }
};

TEST(BitLists, AreRangesWhereConsecutive) {
  const std::vector<uint32_t> bits = {0, 1, 2, 7, 7, 5, UINT32_MAX, 0};
  EXPECT_EQ(formatBits(bits), "0-2,7,7,5,4294967295,0");
  EXPECT_EQ(parseBits(formatBits(bits), 8), bits);
  EXPECT_EQ(parseBits("", 0), std::vector<uint32_t>());
  for (const char *text :
       {"0-8", "0-7,0", "0-4294967295", "3-1", "1,", ",1", "-1", "1-", "1 2", "x"})
    EXPECT_EQ(parseBits(text, 8), std::nullopt) << text;
}

TEST_F(PlanFiles, KeepThePlan) {
  const Plan plan = richPlan();
  save(plan);
  std::string version;
  const Plan loaded = loadPlan(folder(), &version);
  EXPECT_EQ(version, "1.2.3");
  EXPECT_EQ(loaded.circuits, plan.circuits);
  EXPECT_EQ(loaded.inputs, plan.inputs);
  EXPECT_EQ(loaded.outputs, plan.outputs);
  EXPECT_EQ(loaded.tables, plan.tables);
  EXPECT_EQ(loaded.constants, plan.constants);
  EXPECT_EQ(digest(loaded), digest(plan));
  EXPECT_EQ(digest(loadPlan(folder() / "plan.json")), digest(plan));
  const SecretBits alice = randomBits(40, 1);
  const SecretBits bob = randomBits(56, 2);
  EXPECT_EQ(PlanModel(loaded, {5, 7}, alice, bob).output(Party::Bob),
            PlanModel(plan, {5, 7}, alice, bob).output(Party::Bob));
}

TEST_F(PlanFiles, AreReadable) {
  save(wavefrontPlan());
  const std::string json = textOf(folder() / "plan.json");
  EXPECT_THAT(json,
              testing::StartsWith("{\n  \"format\": \"wavegate-plan\",\n  \"version\": 1,\n"));
  EXPECT_THAT(json, HasSubstr(R"({"store": 4, "at": ["i - 1", "j"], "bits": "0-7"})"));
  EXPECT_THAT(json, HasSubstr(R"({"value": ["i", "j", ["mul", 0, 1]], "bits": "0-3"})"));
  EXPECT_THAT(json, HasSubstr("\"slots\": 25010001"));
  EXPECT_LT(json.size(), 8000);
  const std::string ports = textOf(folder() / "0-grid-inner.fmt");
  EXPECT_THAT(ports, HasSubstr(R"(Bob input integer "cell[i - 1][j]" [ 8 9 10 11 12 13 14 15 ])"));
  EXPECT_THAT(ports, HasSubstr(R"(Alice input integer "input.alice[i - 1]" [ 24 )"));
  EXPECT_TRUE(isPlan(folder()));
  EXPECT_TRUE(isPlan(folder() / "plan.json"));
  EXPECT_FALSE(isPlan(folder() / "0-grid-inner.circuit"));
  EXPECT_FALSE(isPlan(folder() / "absent"));
}

TEST(Digest, CoversEveryPart) {
  Plan plan = richPlan();
  plan::Stage &grid = plan.stages[0];
  plan::SlotClass &inner = grid.classes[0];
  const std::vector<std::function<void()>> changes = {
      [] {},
      [&] { plan.program = "Other"; },
      [&] { ++plan.sizes[0].max; },
      [&] { ++plan.constants["Gap"]; },
      [&] { plan.outputs[0].party = Party::Bob; },
      [&] { plan.outputs[0].type.kind = Kind::Int; },
      [&] { plan.outputs[0].type.isHexadecimal = true; },
      [&] { plan.outputs[0].type.form = plan::Type::Form::Decimal; },
      [&] { plan.outputs[0].type.places = 1; },
      [&] { plan.inputs[0].type.length = 4; },
      [&] { plan.tables[1].push_back(0); },
      [&] { ++plan.stores[10].window; },
      [&] { plan.stores[11].shape[0].low = 0; },
      [&] { plan.stores[12].knownBy = Party::Bob; },
      [&] { grid.computedBy = Party::Bob; },
      [&] { plan.circuits[0].gates[0].left = ~plan.circuits[0].gates[0].left; },
      [&] { plan.circuits[0].gates[0].right = ~plan.circuits[0].gates[0].right; },
      [&] { plan.circuits[0].gates[1].kind = plan::GateKind::And; },
      [&] { plan.circuits[1].outputs[0] = ~plan.circuits[1].outputs[0]; },
      [&] { grid.domain[0].low = 1; },
      [&] { grid.schedule[0] = 2; },
      [&] { inner.region[0].emplace_back(0); },
      [&] { inner.lag = -1; },
      [&] { inner.circuit = 1; },
      [&] { inner.reads[3].store = 1; },
      [&] { inner.reads[3].position[0] = Affine(0); },
      [&] { inner.writes[0].bits[0] = 1; },
      [&] { inner.publics[1].value.nodes[3].immediate = 3; },
      [&] { inner.callResults.clear(); }};
  std::set<std::string> digests;
  for (const auto &change : changes) {
    change();
    EXPECT_TRUE(digests.insert(digest(plan)).second) << "change " << &change - changes.data();
  }
  EXPECT_THAT(*digests.begin(), testing::MatchesRegex("[0-9a-f]{64}"));
}

TEST_F(PlanFiles, SurviveEditorsAndOtherFigures) {
  for (const bool utf16 : {false, true}) {
    save(wavefrontPlan());
    std::string json = textOf(folder() / "plan.json");
    writeFile(folder() / "plan.json", json.replace(json.find("25010001"), 8, "1"));
    for (const std::string &name : namesIn(folder()))
      writeFile(folder() / name, windowsText(textOf(folder() / name), utf16));
    EXPECT_TRUE(isPlan(folder() / "plan.json"));
    EXPECT_EQ(digest(loadPlan(folder())), digest(wavefrontPlan()));
  }
}

TEST_F(PlanFiles, ReplaceOnlyAPlanOrAnEmptyFolder) {
  fs::create_directory(folder());
  save();
  const Plan other = singleSlotPlan(copyCircuit(2));
  savePlan(other, folder() / "", "1");
  EXPECT_THAT(namesIn(folder()),
              ElementsAre("0-output-slot.circuit", "0-output-slot.fmt", "plan.json"));

  writeFile(folder() / "notes.fmt", "mine");
  expectFailure([&] { save(); }, "it holds \"notes.fmt\"", Fault::Usage);
  expectFailure([&] { savePlan(other, folder() / "notes.fmt", "1"); }, "not a folder",
                Fault::Usage);
  expectFailure([&] { savePlan(other, scratch / "a/b", "1"); }, "cannot write", Fault::Usage);
  EXPECT_EQ(textOf(folder() / "notes.fmt"), "mine");
  EXPECT_EQ(digest(loadPlan(folder())), digest(other));

  fs::remove(folder() / "notes.fmt");
  writeFile(folder() / "plan.json", R"({"holiday": "Rome"})");
  expectFailure([&] { save(); }, "not a plan's", Fault::Usage);
  EXPECT_THAT(namesIn(scratch), ElementsAre("plan"));
}

TEST_F(PlanFiles, SpareAUsersFileUnderTheNameOfAPart) {
  const Plan plan = singleSlotPlan(copyCircuit(2));
  save(plan);
  const fs::path part = folder() / "0-output-slot.circuit";
  const std::string original = textOf(part);
  std::string inverted = original;
  inverted.replace(inverted.find("[ 0 1 ]"), 7, "[ 1 0 ]");
  for (const std::string &own : {std::string("my notes"), inverted}) {
    writeFile(part, own);
    expectFailure([&] { save(plan); }, "not as Wavegate wrote it", Fault::Usage);
    EXPECT_FALSE(holdsOnlyAPlan(folder()));
    EXPECT_EQ(textOf(part), own);
  }
  fs::remove(part);
  writeFile(scratch / "shared", original);
  fs::create_symlink(scratch / "shared", part);
  expectFailure([&] { save(plan); }, "not part of a plan", Fault::Usage);
  EXPECT_TRUE(fs::is_symlink(part));
}

TEST_F(PlanFiles, AreWrittenWholeOrNotAtAll) {
  Plan late = richPlan();
  late.program = "\xff"; // Fails only once the circuits are written.
  expectFailure([&] { save(late); }, "not UTF-8");
  EXPECT_TRUE(namesIn(scratch).empty());
  save();
  expectFailure([&] { save(late); }, "not UTF-8");
  EXPECT_THAT(namesIn(scratch), ElementsAre("plan"));
  EXPECT_EQ(digest(loadPlan(folder())), digest(richPlan()));
}

TEST_F(PlanFiles, NameTheDamageInTheJson) {
  save();
  refusesEdit("\"version\": 1", "\"version\": 2, \"novelty\": 0",
              "version 2, but this Wavegate reads version 1; use a newer");
  refusesEdit("wavegate-plan", "other", "plan.json: this is not a plan");
  refusesEdit("\"version\": 1,", "\"version\": 1", "plan.json:4:12: this is not valid JSON");
  refusesEdit("\"max\": 6", "\"max\": \"6\"",
              "plan.json: sizes[0].max: expected an integer, but found a JSON string");
  refusesEdit("\"max\": 6", "\"max\": 6.5", "sizes[0].max: expected an integer from");
  refusesEdit("\"max\": 6", "\"max\": 9223372036854775808", "expected an integer from");
  refusesEdit("\"max\": 6", "\"max\": 1e999", "a number is too large");
  refusesEdit("\"window\": 3", "\"window\": -3", "stores[0].window: expected an integer from 0");
  refusesEdit("\"window\"", "\"widow\"", "stores[0]: the key \"widow\" is unknown");
  refusesEdit("\"lag\": 0,", "", "stages[0].classes[0]: the key \"lag\" is missing");
  refusesEdit("\"party\": \"bob\"", "\"party\": \"eve\"", "inputs[1].party: expected \"alice\"");
  refusesEdit("\"uint\"", "\"float\"", "inputs[0].type.element.kind: \"float\" is not a kind");
  refusesEdit("\"Wavefront\"", R"("\u001b[2J")", "program: a name must not hold a control");
  refusesEdit("[\"i - 1\", \"j\"]", "[\"i - 1\", \"k\"]", "reads[1].at[1]: \"k\" is not an affine");
  refusesEdit("\"i - j\"", "\"9223372036854775807 + 1\"",
              "publics[0].value: a size or position is too large");
  refusesEdit("[\"mul\", 0, 1]", "[\"pow\", 0, 1]", "value[2]: \"pow\" is not an operation");
  refusesEdit("[\"mul\", 0, 1]", "[\"mul\", 0]", "\"mul\" takes 2 numbers");
  refusesEdit("[\"mul\", 0, 1]", "[]", "the list is too short");
  refusesEdit("\"0-7\"", "\"0-4000000000\"", "reads[0].bits: expected numbers");
  refusesEdit("\"store\": 10", "\"store\": 13", "reads[0].store: number 13 does not exist");
  refusesEdit("\"schedule\": [1, 1]", "\"schedule\": [2, 2]",
              "plan.json: invalid plan: stage grid");
  for (const char *name : {"../plan/0-grid-inner.circuit", "/0-grid-inner.circuit", "..", ""})
    refusesEdit("0-grid-inner.circuit", name, "is not the plain name of a file");
  refusesEdit("1-grid-keep.circuit", "0-grid-inner.circuit", "circuits[1]: a file is listed twice");
}

TEST_F(PlanFiles, BoundNestingAndVariables) {
  save();
  std::string indices = R"("indices": [)";
  for (int i = 0; i < 300; ++i)
    indices += fmt::format("\"v{}\", ", i);
  refusesEdit(R"("indices": [)", indices, "stages[0].indices: there are more than 256");
  const std::string byte = R"({"kind": "uint", "bits": 8})";
  std::string deep;
  for (size_t i = 0; i <= kMaxTypeDepth; ++i)
    deep += R"({"kind": "array", "length": "1", "element": )";
  refusesEdit(byte, deep + byte + std::string(kMaxTypeDepth + 1, '}'), "types nest more than");
  refusesEdit(byte, std::string(200000, '[') + std::string(200000, ']'), "512 levels of nesting");
}

TEST_F(PlanFiles, NameTheDamageInCircuits) {
  save();
  const std::string circuit = "0-grid-inner.circuit";
  refusesEdit("[ 0 1 1 0 ]", "[ 1 0 0 1 ]",
              "circuits[0]: 0-grid-inner.circuit or 0-grid-inner.fmt is damaged", circuit);
  refusesEdit("[ 0 1 2 ", "[ 1 0 2 ", "the digest differs", "0-grid-inner.fmt");
  refusesEdit("2 input", "2 inpt", "0-grid-inner.circuit:3: expected", circuit);
  fs::remove(folder() / circuit);
  refusesLoading("0-grid-inner.circuit: No such file");
  ASSERT_EQ(mkfifo((folder() / circuit).c_str(), 0600), 0);
  refusesLoading("not a regular file");
  writeFile(folder() / "plan.json", textOf(folder() / "plan.json").substr(0, 500));
  refusesLoading("the JSON is cut short");
  fs::remove(folder() / "plan.json");
  refusesLoading("the folder has no plan.json");
}

TEST_F(PlanFiles, WithAnyDigitChangedAreScheduledOrRefused) {
  save();
  const std::string json = textOf(folder() / "plan.json");
  const size_t figuresAt = json.find("\"figures\"");
  std::mt19937 random(6);
  int refused = 0;
  constexpr int kRounds = 200;
  for (int round = 0; round < kRounds; ++round) {
    std::string changed = json;
    changed[json.find_first_of("0123456789", random() % figuresAt)] = "0123456789-"[random() % 11];
    writeFile(folder() / "plan.json", changed);
    try {
      const Plan plan = loadPlan(folder());
      std::ignore = plan::figures(garble::GarbledJob(plan, plan.maxSizes()));
    } catch (const Error &error) {
      refused += error.fault() == Fault::Input;
    }
  }
  EXPECT_GT(refused, kRounds / 4);
  EXPECT_LT(refused, kRounds);
}

} // namespace
} // namespace wavegate::test
