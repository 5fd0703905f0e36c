// The targets for what Wavegate itself writes: plans and preparations.
#include "compiler/program_source.h"
#include "runtime/formats/shdl.h"
#include "runtime/plan/files/plan_json.h"
#include "runtime/plan_views/figures.h"
#include "runtime/storage/preparation.h"
#include "test/fuzz/targets.h"

#include <fstream>

namespace wavegate::fuzz {
namespace {

namespace fs = std::filesystem;

const fs::path kStored = kSourceFolder / "test/e2e/stored/version-1/bob";

class Scratch {
public:
  Scratch() {
    std::string name = fs::temp_directory_path() / "wavegate-fuzz-XXXXXX";
    require(mkdtemp(name.data()) != nullptr, "there is a scratch folder");
    path = name;
  }
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

/// plan.json, and then each circuit and its format file.
void readPlan(std::string_view bytes) {
  const formats::NamedText json{"plan.json", takeFile(bytes)};
  const auto load = [&](const plan::CircuitFiles &files) {
    const formats::NamedText gates{files.circuit, takeFile(bytes)};
    return formats::parseShdl(gates, {files.format, takeFile(bytes)}).circuit;
  };
  const plan::Plan plan = plan::parsePlanJson(json, load, nullptr);
  plan::verify(plan);
  std::ignore = plan::digest(plan);
  runIfSmall(plan, json.text.size() % 3);
}

std::string packPlan(const fs::path &folder) {
  Cases files = {contentsOf(folder / "plan.json")};
  for (const plan::CircuitFiles &listed : plan::listedFiles({"plan.json", files[0]}))
    files.insert(files.end(),
                 {contentsOf(folder / listed.circuit), contentsOf(folder / listed.format)});
  // The figures are never read, and would draw most of the mutations.
  files[0].replace(files[0].rfind("\"figures\""), std::string::npos, "\"figures\": 0}");
  return joinFiles(files);
}

Cases planSeeds() {
  const Scratch scratch;
  Cases seeds = {packPlan(kStored / "plan")};
  for (const char *name : {"millionaires", "lcs", "banded_distance", "viterbi", "keyed_lookup"}) {
    const fs::path file = kSourceFolder / "examples" / (std::string(name) + ".sfdl");
    const compiler::Surroundings surroundings{{kSourceFolder / "stdlib"}};
    session::SourceOptions options;
    const auto outline = compiler::loadSource(file, options, surroundings);
    for (const std::string &size : outline->sizeNames())
      options.maxima[size] = 2;
    const auto source = compiler::loadSource(file, options, surroundings);
    plan::savePlan(*source->compile({}).plan, scratch.path / name, "0");
    seeds.push_back(packPlan(scratch.path / name));
  }
  return seeds;
}

/// The record, the secrets and the tables. Most inputs get a right seal, so as to reach further.
void readPreparation(std::string_view bytes) {
  static const Scratch scratch;
  // Whatever else has spent the stored preparation on this machine must not count.
  setenv("XDG_STATE_HOME", (scratch.path / "state").c_str(), 1);
  const fs::path folder = scratch.path / "bob";
  if (fs::create_directory(folder))
    fs::copy(kStored / storage::kPlanFolder, folder / storage::kPlanFolder);
  const std::string record = takeFile(bytes);
  std::string secrets = takeFile(bytes);
  constexpr size_t kFrame = sizeof(storage::Header) + sizeof(storage::Seal);
  if (secrets.size() >= kFrame && record.size() % 16 != 0) {
    std::vector<Block> blocks((secrets.size() - kFrame) / sizeof(Block));
    secrets.copy(reinterpret_cast<char *>(blocks.data()), blocks.size() * sizeof(Block),
                 sizeof(storage::Header));
    std::ranges::copy(storage::sealOf(record, blocks), secrets.end() - sizeof(storage::Seal));
  }
  std::ofstream(folder / storage::kRecordFile) << record;
  std::ofstream(folder / storage::kSecretsFile) << secrets;
  std::ofstream(folder / storage::kTablesFile) << takeFile(bytes);

  const auto preparation = storage::Preparation::open(scratch.path, plan::Party::Bob);
  const storage::Record &stored = preparation->record();
  session::PlanSource source(std::make_shared<plan::Plan>(preparation->loadPlan()),
                             {.defines = stored.sizes});
  const uint32_t left = stored.pairs - stored.firstPair;
  preparation->select(stored.firstPair, left, stored.tableBytes);
  require(preparation->secretsOfJobs((stored.secretBlocks - 1) / left).size() + 1 ==
              stored.secretBlocks,
          "the jobs that are left have all the secrets but one");
  std::vector<Block> rows(stored.hasTables() ? left * stored.tableBytes / sizeof(Block) : 0);
  preparation->readTables(rows);
  runIfSmall(*source.compile({}).plan, stored.tileSlices);
}

Cases preparationSeeds() {
  const std::string record = contentsOf(kStored / storage::kRecordFile);
  const std::string secrets = contentsOf(kStored / storage::kSecretsFile);
  const std::string tables = contentsOf(kStored / storage::kTablesFile);
  // A batch of two copies of the stored job, of which the first is spent.
  storage::Record batch = storage::parseRecord(record, storage::kRecordFile);
  batch.pairs = 2;
  batch.firstPair = 1;
  batch.tableChecksum += batch.tableChecksum;
  std::string toSeal = storage::formatRecord(batch);
  toSeal.append(toSeal.size() % 16 == 0 ? 1 : 0, ' ');
  return {joinFiles({record, secrets, tables}),
          joinFiles({toSeal, secrets, tables + tables.substr(sizeof(storage::Header))})};
}

} // namespace

const Target kPlans{"plan", readPlan, planSeeds};
const Target kPreparations{"prepared", readPreparation, preparationSeeds};

} // namespace wavegate::fuzz
