// The targets for what Wavegate itself writes: plans and preparations.
#include "runtime/formats/shdl.h"
#include "runtime/plan/files/plan_files.h"
#include "runtime/plan/files/plan_json.h"
#include "test/fuzz/targets.h"
#include "tools/wavegate/driver/job.h"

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
    driver::SourceOptions options{.libraryFolders = {kSourceFolder / "stdlib"}};
    const auto outline = driver::Source::load(file, options);
    for (const std::string &size : outline->sizeNames())
      options.maxima[size] = 2;
    plan::savePlan(*driver::Source::load(file, options)->compile({}), scratch.path / name, "0");
    seeds.push_back(packPlan(scratch.path / name));
  }
  return seeds;
}

/// The record, the secrets and the tables. Most inputs get a right seal, so as to reach further.
void readPreparation(std::string_view bytes) {
  static const Scratch scratch;
  const fs::path folder = scratch.path / "bob";
  if (fs::create_directory(folder))
    fs::copy(kStored / prepared::kPlanFolder, folder / prepared::kPlanFolder);
  const std::string record = takeFile(bytes);
  std::string secrets = takeFile(bytes);
  constexpr size_t kFrame = sizeof(prepared::Header) + sizeof(prepared::Seal);
  if (secrets.size() >= kFrame && record.size() % 16 != 0) {
    std::vector<Block> blocks((secrets.size() - kFrame) / sizeof(Block));
    secrets.copy(reinterpret_cast<char *>(blocks.data()), blocks.size() * sizeof(Block),
                 sizeof(prepared::Header));
    std::ranges::copy(prepared::sealOf(record, blocks), secrets.end() - sizeof(prepared::Seal));
  }
  std::ofstream(folder / prepared::kRecordFile) << record;
  std::ofstream(folder / prepared::kSecretsFile) << secrets;
  std::ofstream(folder / prepared::kTablesFile) << takeFile(bytes);

  prepared::Preparation preparation(scratch.path, plan::Party::Bob);
  std::vector<Block> rows(preparation.record().tableBytes / sizeof(Block));
  const auto source = driver::Source::load(preparation, {});
  const driver::Job job(*source, source->givenSizes());
  preparation.readTables(rows);
}

Cases preparationSeeds() {
  return {joinFiles({contentsOf(kStored / prepared::kRecordFile),
                     contentsOf(kStored / prepared::kSecretsFile),
                     contentsOf(kStored / prepared::kTablesFile)})};
}

} // namespace

const Target kPlans{"plan", readPlan, planSeeds};
const Target kPreparations{"prepared", readPreparation, preparationSeeds};

} // namespace wavegate::fuzz
